package demo

import "github.com/wavedeck/wavedeck/cmd/demo/scripted"

// Agent is the hidden verb "wavedeck _agent": it runs the scripted agent on
// this terminal and returns its exit code.
func Agent(args []string) int { return scripted.Main(args) }
