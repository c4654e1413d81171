package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/wavedeck/wavedeck/cmd/api"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/gate/prune"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func printVerify(out io.Writer, doc *api.VerifyDoc) {
	verdict := doc.Verdict
	if verdict == nil {
		return
	}
	fmt.Fprintf(out, "%s: %s, on snapshot %.12s\n", doc.Worker.Name, verdict.Result, verdict.Commit)
	printKept(out, verdict)
	if verdict.Result == worker.Pass { // otherwise the error has the steps
		printSteps(out, verdict)
		printNext(out, doc.Next)
	}
}

// printKept says so if the verdict is an earlier one, on the same work.
func printKept(out io.Writer, verdict *api.Verdict) {
	if verdict != nil && verdict.Kept {
		fmt.Fprintf(out, "this verdict is kept from %s ago; \"wavedeck verify --again\" runs the checks anew\n",
			describe.Age(*cmp.Or(verdict.CheckedAt, &verdict.At)))
	}
}

// printSteps prints a line for each step of a verdict.
func printSteps(out io.Writer, verdict *api.Verdict) {
	width := len("artefact")
	for _, step := range verdict.Steps {
		width = max(width, len(step.Name))
	}
	for _, step := range verdict.Steps {
		detail := strings.ReplaceAll(strings.TrimSpace(step.Detail), "\n", "\n      ")
		fmt.Fprintf(out, "  %-*s  %s  %s\n", width, step.Name, step.Result, detail)
	}
}

func printAccept(out io.Writer, doc *api.AcceptDoc) {
	if doc.Error == nil {
		fmt.Fprintf(out, "%s: accepted\n", doc.Worker.Name)
		printNext(out, doc.Next)
	}
}

func printLand(out io.Writer, doc *api.LandDoc) {
	for _, w := range doc.Workers {
		fmt.Fprintf(out, "%s: %s\n", w.Name, describe.Published(&w.Record.Facts))
	}
	if len(doc.Workers) == 0 && doc.Error == nil {
		fmt.Fprintln(out, "no worker is ready to land")
	}
	printRemovals(out, "removed", doc.Removals, doc.Kept)
	printNext(out, doc.Next)
}

func printPrune(out io.Writer, doc *api.PruneDoc) {
	action := "would remove"
	if doc.Applied {
		action = "removed"
	}
	printRemovals(out, action, doc.Removals, doc.Kept)
	if doc.PoolBytes > 0 {
		fmt.Fprintf(out, "%s the pool, of %d MiB\n", action, (doc.PoolBytes+1<<20-1)>>20)
	}
	switch {
	case len(doc.Removals) == 0 && doc.PoolBytes == 0:
		fmt.Fprintln(out, "nothing to remove")
	case !doc.Applied:
		fmt.Fprintln(out, "this was a dry run; add --apply")
	}
}

func printRemovals(out io.Writer, action string, removals []prune.Removal, allKept []prune.Kept) {
	for _, removal := range removals {
		fmt.Fprintln(out, action, removal.Name)
		for _, line := range removal.Lines() {
			fmt.Fprintln(out, " ", line)
		}
	}
	for _, kept := range allKept {
		fmt.Fprintf(out, "kept %s: %s\n", kept.Name, kept.Reason)
	}
}
