package cmd

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes"
)

func (a *app) show() *cobra.Command {
	return &cobra.Command{
		Use:               "show NAME",
		Short:             "Say all that is known of a worker, and how fresh each fact is",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeWorkers,
		RunE: a.withWorker(func(_ context.Context, _ *panes.Deck, w *ledger.Worker, _ []string) error {
			a.doc = showDoc{a.answer(w, "")}
			return nil
		}),
	}
}

type showDoc struct{ workerDoc }

func (d showDoc) print(out io.Writer) {
	j, w := d.Worker, d.Worker.worker
	fact := func(label, value string) {
		if value != "" {
			fmt.Fprintf(out, "  %-10s %s\n", label, text.Escape(value))
		}
	}
	if w.LoadErr != nil {
		fmt.Fprintf(out, "#%d %s: %s, process %s\n%v\n", w.Number, w.Name, w.State(), process(w), apperr.Text(w.LoadErr))
		return
	}
	s := w.Spec
	fmt.Fprintf(out, "#%d %s: %s for %s\n%s\n\nAsked, %s ago\n", w.Number, w.Name, w.State(), gate.Age(w.StateSince().At),
		gate.Detail(w, gate.NewLookup(w.Ledger, nil)), gate.Age(w.CreatedAt))
	fact("goal", s.Title)
	fact("run by", cmp.Or(strings.Join(strings.Fields(s.Agent+" "+s.Model+" "+s.PermissionMode), ", "), shellquote.Join(s.Command...)))
	fact("as", strings.Join(strings.Fields(string(s.Kind)+" "+string(s.Role)+" "+string(s.Weight)), ", ")+"; returns to "+s.Notify.Owner)
	fact("base", s.Base)
	fact("owns", strings.Join(s.Owns, ", "))
	fact("protect", strings.Join(s.Protect, ", "))
	for _, check := range s.Check {
		fact("check", check)
	}
	fmt.Fprintln(out, "\nRecorded")
	if j.Worktree != nil {
		fact("worktree", *j.Worktree+", on "+w.Branch)
	}
	fact("round", fmt.Sprintf("%d, %s; attempt %d of %d", w.RoundNumber(), w.Delivery(), w.AttemptsSpent(), s.Attempts))
	for round := range w.Rounds {
		for _, r := range w.FinalsOf(round + 1) {
			var line strings.Builder
			printReport(&line, &r)
			fact("report", fmt.Sprintf("round %d, %s ago:%s", round+1, gate.Age(r.At), line.String()))
		}
	}
	if r := w.Report(); r != nil && !r.Final() {
		fact("report", fmt.Sprintf("planned %s ago%s", gate.Age(r.At), gate.QuotedNote(r)))
	}
	if v := j.Verdict; v != nil {
		fact("verdict", fmt.Sprintf("%s %s ago, on %.12s", v.Result, gate.Age(v.At), v.Commit))
		v.printSteps(out)
	}
	if a := j.Accepted; a != nil {
		fact("accepted", fmt.Sprintf("%s ago by %s%s", gate.Age(a.At), a.By, map[bool]string{true: ", unchecked"}[a.Unchecked]))
	}
	if l := w.LastLanding(); l != nil {
		fact("landed", fmt.Sprintf("%s ago on %s, as %.12s", gate.Age(l.At), l.Branch, l.Commit))
	}
	fmt.Fprintln(out, "\nObserved now")
	if j.PID != nil {
		fact("process", fmt.Sprintf("live, pid %d, host %d; %s for %s", *j.PID, w.Launch.Host.PID, w.Launch.Activity, gate.Age(w.Launch.Since)))
	} else {
		fact("process", gate.ExitReason(w))
	}
	if v := j.Verdict; v != nil && v.Stale != nil {
		fact("worktree", map[bool]string{false: "as verified", true: "changed since the verdict, which is stale"}[*v.Stale])
	}
	fact("tokens", tokens(j.Usage))
	for _, bad := range w.Malformed {
		fact("malformed", bad.Path+": "+bad.Reason)
	}
	fmt.Fprintln(out)
	printNext(out, d.next)
}
