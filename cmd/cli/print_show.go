package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/cmd/api"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func printShow(out io.Writer, doc *api.ShowDoc) {
	w := doc.Worker.Record
	if w == nil {
		return
	}
	if w.LoadErr != nil {
		fmt.Fprintf(out, "#%d %s: %s, process %s\n", w.Number, w.Name, w.State(), processCell(w))
		fmt.Fprintln(out, apperr.Text(w.LoadErr))
		return
	}
	fmt.Fprintf(out, "#%d %s: %s for %s\n", w.Number, w.Name, describe.Status(&w.Facts, ledger.WaveOf(w)), describe.Age(w.StateSince().At))
	fmt.Fprintln(out, describe.Detail(&w.Facts, ledger.WaveOf(w)))
	fmt.Fprintf(out, "\nAsked, %s ago\n", describe.Age(w.CreatedAt))
	printLong(out, "goal", w.Goal())
	printAsked(out, w.Spec, w.SandboxNote())
	fmt.Fprintln(out, "\nRecorded")
	printRecorded(out, doc.Worker)
	printChecksRun(out, w)
	fmt.Fprintln(out, "\nObserved now")
	printObserved(out, doc.Worker)
	if dev := doc.Dev; dev != nil {
		printFact(out, "dev", "%s; its log is %s", *cmp.Or(dev.URL, new("ended")), dev.Log)
	}
	fmt.Fprintln(out)
	printNext(out, doc.Next)
}

// printFact prints a labelled line, unless its value is empty.
func printFact(out io.Writer, label, format string, args ...any) {
	if value := fmt.Sprintf(format, args...); value != "" {
		fmt.Fprintf(out, "  %-10s %s\n", label, text.Escape(value))
	}
}

// printLong prints a labelled text. Its later lines are marked, so that none of them reads like one of wavedeck's own.
func printLong(out io.Writer, label, value string) {
	if value = strings.TrimSpace(text.EscapeLines(value)); value != "" {
		fmt.Fprintf(out, "  %-10s %s\n", label, strings.ReplaceAll(value, "\n", "\n           | "))
	}
}

// commaList joins the words that are not empty.
func commaList(words ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "" }), ", ")
}

func printAsked(out io.Writer, s worker.Spec, sandbox string) {
	printFact(out, "run by", "%s", cmp.Or(commaList(s.Agent, s.Model, s.PermissionMode), shellquote.Join(s.Command...)))
	printFact(out, "as", "%s; reports to %s",
		commaList(string(s.Kind), string(s.Role), string(s.Weight)), s.Notify.Owner)
	printFact(out, "in", "%s", sandbox)
	printFact(out, "base", "%s", s.Base)
	printFact(out, "dir", "%s", s.Dir)
	if s.SessionBreak {
		printFact(out, "break", "%s", cmp.Or(s.BreakReason, "a run ends after it"))
	}
	printFact(out, "owns", "%s", commaList(s.Owns...))
	printFact(out, "protect", "%s", commaList(s.Protect...))
	for _, check := range s.Check {
		printFact(out, "check", "%s", check)
	}
}

func printRecorded(out io.Writer, worker api.Worker) {
	w := worker.Record
	if worker.Worktree != nil {
		printFact(out, "worktree", "%s, on %s", *worker.Worktree, w.Branch)
	}
	if worker.HeardAt != nil {
		printFact(out, "machine", "%s, heard %s ago", worker.Machine, describe.Age(*worker.HeardAt))
	} else if name := w.OtherMachine(); name != "" {
		printFact(out, "machine", "%s", name)
	}
	printFact(out, "round", "%d, %s; attempt %d of %d",
		w.RoundNumber(), w.Delivery(), w.AttemptsSpent(), w.AttemptLimit())
	for round := 1; round <= len(w.Rounds); round++ {
		for _, report := range w.FinalsOf(round) {
			printFact(out, "report", "round %d, %s ago:%s", round, describe.Age(report.At), describe.Reported(&report))
		}
	}
	if report := w.Report(); report != nil && !report.Final() {
		printFact(out, "report", "planned %s ago%s", describe.Age(report.At), describe.QuotedNote(report))
	}
	if report := w.Report(); report != nil && report.Path != "" {
		printFact(out, "file", "%s", report.Path)
		body, err := w.ReportText(*report)
		if err != nil {
			body = err.Error()
		}
		printLong(out, "", body)
	}
	if v := worker.Verdict; v != nil {
		printFact(out, "verdict", "%s %s ago, on %.12s", v.Result, describe.Age(v.At), v.Commit)
		printSteps(out, v)
		if v.Log != nil {
			printFact(out, "log", "%s", *v.Log)
		}
	}
	if a := worker.Accepted; a != nil {
		by := a.By
		if a.Unchecked {
			by += ", unchecked"
		}
		printFact(out, "accepted", "%s ago by %s", describe.Age(a.At), by)
	}
	for _, line := range describe.Whereabouts(&w.Facts) {
		printFact(out, line.Verb, "%s", line.Text)
	}
	if l := w.LastLanding(); l != nil {
		printFact(out, "landed", "%s ago on %s, as %.12s", describe.Age(l.At), l.Branch, l.Commit)
	}
	if w.Pruned() {
		printFact(out, "pruned", "%s ago; its worktree and branch are removed", describe.Age(w.PrunedAt))
	}
}

// printChecksRun says which checks gave the last verdict, unless those are simply the brief's.
func printChecksRun(out io.Writer, w *ledger.Worker) {
	v := w.LastVerdict()
	if v == nil || slices.Equal(w.ChecksRun(v), w.Spec.Check) {
		return
	}
	for _, check := range w.ChecksRun(v) {
		printFact(out, "ran", "%s", check)
	}
	for _, check := range w.ReplacedChecks(v) {
		printFact(out, "replaced", "%s", check)
	}
}

func printObserved(out io.Writer, worker api.Worker) {
	w, verdict := worker.Record, cmp.Or(worker.Verdict, &api.Verdict{})
	if worker.PID != nil {
		printFact(out, "process", "live, pid %d, host %d; %s for %s",
			*worker.PID, w.Launch.Host.PID, w.Launch.Activity, describe.Age(w.Launch.Since))
	} else {
		printFact(out, "process", "%s", describe.ExitReason(&w.Facts))
	}
	if isTrue(verdict.Stale) {
		printFact(out, "worktree", "changed since the verdict, which is stale")
	} else if verdict.Stale != nil && !w.Pruned() {
		printFact(out, "worktree", "as verified")
	}
	if l := w.UndoneLanding; l != nil {
		printFact(out, "base", "the landing %.12s was undone: %s no longer has it", l.Commit, l.Branch)
	} else if isTrue(verdict.BaseMoved) {
		printFact(out, "base", "has moved since the verdict; verify and land check the work against its new tip")
	}
	if len(worker.RefusedHosts) > 0 {
		printFact(out, "refused", "%s; to allow that, %s", commaList(worker.RefusedHosts...), sandbox.AllowLine(worker.RefusedHosts))
	}
	printFact(out, "tokens", "%s", describe.Tokens(worker.Usage))
	for _, file := range w.Malformed {
		printFact(out, "malformed", "%s: %s", file.Path, file.Reason)
	}
}
