package mcp

import (
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
)

// safeArguments are those that a server takes without --allow-unsafe, besides the keys of a brief. Package app judges
// the values of those keys, here and in a brief's file. What approves in a person's place, or skips a guard, stays off
// this list, and so a new flag is refused until someone adds it.
const safeArguments = "again all all-repos any apply approve batch blocked cancel changes discard draft dry-run except file files " +
	"force fresh history hold holder id interrupt issue keep-commits merge message names note onto open owner pane peek pool pr prompt prune " +
	"push ready replaces repo request require-pr resume rework since stall stat status target text timeout transcript until " +
	"user verify wait write"

// takes reports whether the server takes an argument.
func (s *server) takes(argument string) bool {
	isKey := slices.ContainsFunc(briefs.Keys(), func(k briefs.Key) bool { return k.Name == argument })
	return !s.Session.Restricted || isKey || slices.Contains(strings.Fields(safeArguments), argument)
}
