// Wavedeck runs a wave of coding agents, each in its own pty and git worktree.
package main

import (
	"os"

	"github.com/wavedeck/wavedeck/cmd"
)

func main() { os.Exit(cmd.Main(os.Args[1:])) }
