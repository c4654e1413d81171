package describe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// Next returns the wavedeck arguments that do what is due for a worker. Words in capitals are for the user to fill in.
func Next(w *worker.Facts, wave *worker.Wave) string { return Command(decide.NextStep(w, wave)) }

// Label returns the word that goes before a command from Next. A "next" command is complete and safe to run as it is.
// The others need a word filled in, a judgement, or a person at a terminal.
func Label(command string) string {
	words := strings.Fields(command)
	switch {
	case slices.Contains([]string{"ANSWER", "TEXT", "COMMAND", "BRIEF", "DO'", "--unchecked", "--no-hooks", "--approve"}, words[len(words)-1]):
		return "decide"
	case len(words) > 1 && words[len(words)-2] == "attach":
		return "at a terminal"
	}
	return "next"
}

// commands has the arguments of the steps that depend on nothing but the worker's name.
var commands = map[decide.Action]string{
	decide.AddReview:        "dispatch --pane NAME --review BRIEF",
	decide.Verify:           "verify NAME",
	decide.VerifyAgain:      "verify NAME --again",
	decide.VerifyWithCheck:  "verify NAME --check COMMAND",
	decide.LandWithoutHooks: "land NAME --no-hooks",
	decide.Rework:           "gate NAME --rework",
	decide.Notify:           "gate NAME --rework",
	decide.AwaitVerdict:     "gate NAME --verify",
	decide.Answer:           "resume NAME ANSWER",
	decide.ApprovePlan:      "resume NAME --approve",
	decide.Instruct:         "resume NAME TEXT",
	decide.Resume:           "resume NAME",
	decide.Relaunch:         "resume NAME",
	decide.Merge:            "resume NAME --merge",
	decide.ResumeFresh:      "resume NAME --fresh",
	decide.Attach:           "attach NAME",
	decide.Inspect:          "show NAME",
	decide.Sync:             "sync",
}

// Command returns the wavedeck arguments that take a step.
func Command(step decide.Step) string {
	if step.Worker == nil {
		return "ls"
	}
	name := step.Worker.Name
	switch step.Action {
	case decide.Start, decide.RerunReview, decide.SendFindings:
		if step.Worker.Spec.AwaitsApproval {
			return "dispatch --ready " + name
		}
		return "dispatch --ready"
	case decide.Accept, decide.Land:
		return finishCommand(step)
	case decide.Prune:
		if step.Worker.Pruned() {
			return "ls"
		}
		return "prune"
	}
	return strings.Replace(cmp.Or(commands[step.Action], "gate NAME"), "NAME", name, 1)
}

// finishCommand returns the accept or land command, with the flags that the worker's verdict calls for.
func finishCommand(step decide.Step) string {
	w, verdict := step.Worker, step.Worker.Verdict()
	words := []string{string(step.Action), w.Name}
	if step.Action == decide.Land {
		words = append(words, destinationFlags(w)...)
	}
	if verdict == nil {
		return shellquote.Join(words...)
	}
	if verdict.Result == worker.Inconclusive && !w.Accepted() {
		words = append(words, "--unchecked")
	} else if step.Action == decide.Land && len(w.Spec.Check) > 0 {
		// Landing verifies again, and would otherwise go back to the brief's checks.
		for _, check := range verdict.Check {
			words = append(words, "--check", check)
		}
	}
	return shellquote.Join(words...)
}
