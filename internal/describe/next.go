package describe

import (
	"github.com/kballard/go-shellquote"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// Next returns the wavedeck arguments that do what is due for a worker. Words in capitals are for the user to fill in.
func Next(w *ledger.Worker, get gate.Lookup) string {
	step := gate.DueNow(w, get)
	for step.Action == gate.Follow && step.Worker != nil {
		step = gate.DueNow(step.Worker, get)
	}
	// A review that has approved needs nothing more. The work that it approved does.
	if review := step.Worker; review != nil && (step.Action == gate.Accept || step.Action == gate.Prune) {
		if reviewed := get(review.Spec.Subject); reviewed != nil && reviewed.ReservesScope() {
			if due := gate.DueNow(reviewed, get); due.Action == gate.Accept || due.Action == gate.Land {
				return Command(due)
			}
		}
	}
	return Command(step)
}

// Label returns the word that goes before a command from Next. A "next" command is complete and safe to run as it is.
// The others need a word filled in, a judgement, or a person at a terminal.
func Label(command string) string {
	words := strings.Fields(command)
	switch {
	case slices.Contains([]string{"ANSWER", "TEXT", "COMMAND", "BRIEF", "DO'", "--unchecked"}, words[len(words)-1]):
		return "decide"
	case len(words) > 1 && words[len(words)-2] == "attach":
		return "at a terminal"
	}
	return "next"
}

// Command returns the wavedeck arguments that take a step.
func Command(step gate.Step) string {
	if step.Worker == nil {
		return "ls"
	}
	name := step.Worker.Name
	switch step.Action {
	case gate.Start, gate.RerunReview, gate.SendFindings:
		return "dispatch --ready"
	case gate.AddReview:
		return "dispatch --pane " + name + " --review BRIEF"
	case gate.Verify:
		return "verify " + name
	case gate.VerifyAgain:
		return "verify " + name + " --again"
	case gate.VerifyWithCheck:
		return "verify " + name + " --check COMMAND"
	case gate.Accept, gate.Land:
		return finishCommand(step)
	case gate.Sync:
		return "sync"
	case gate.Prune:
		if step.Worker.Pruned() {
			return "ls"
		}
		return "prune"
	case gate.Rework:
		return "gate " + name + " --rework"
	case gate.AwaitVerdict:
		return "gate " + name + " --verify"
	case gate.Answer:
		return "resume " + name + " ANSWER"
	case gate.Instruct:
		return "resume " + name + " TEXT"
	case gate.Resume, gate.Relaunch:
		return "resume " + name
	case gate.Merge:
		return "resume " + name + " --merge"
	case gate.ResumeFresh:
		return "resume " + name + " --fresh"
	case gate.Attach:
		return "attach " + name
	case gate.Inspect:
		return "show " + name
	}
	return "gate " + name
}

// finishCommand returns the accept or land command, with the flags that the worker's verdict calls for.
func finishCommand(step gate.Step) string {
	w, verdict := step.Worker, step.Worker.Verdict()
	words := []string{string(step.Action), w.Name}
	if step.Action == gate.Land && (w.PullRequest() != nil || w.IsPushed()) {
		words = append(words, "--pr")
	} else if step.Action == gate.Land && w.Remote != nil {
		words = append(words, "--push")
	}
	if verdict == nil {
		return shellquote.Join(words...)
	}
	if verdict.Result == ledger.Inconclusive && !w.Accepted() {
		words = append(words, "--unchecked")
	} else if step.Action == gate.Land && len(w.Spec.Check) > 0 {
		// Landing verifies again, and would otherwise go back to the brief's checks.
		for _, check := range verdict.Check {
			words = append(words, "--check", check)
		}
	}
	return shellquote.Join(words...)
}
