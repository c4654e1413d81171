// Wavedeck runs a wave of coding agents, each in its own pty and git worktree.
package main

import (
	"os"

	"github.com/wavedeck/wavedeck/cmd/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
