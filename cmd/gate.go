package cmd

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/wave"
)

const (
	defaultTimeout = 15 * time.Minute
	defaultStall   = 20 * time.Second
)

// modeFlag is --any or --all: a switch that may also carry names, as in --any=a,b.
type modeFlag struct{ names *[]string }

func (modeFlag) String() string   { return "false" }
func (modeFlag) Type() string     { return "bool" }
func (modeFlag) IsBoolFlag() bool { return true }

func (m modeFlag) Set(value string) error {
	if value != "true" {
		*m.names = append(*m.names, value)
	}
	return nil
}

func (a *app) gate() *cobra.Command {
	var q gate.Query
	var until, targets []string
	var timeout time.Duration
	c := &cobra.Command{
		Use:   "gate [--any|--all] [NAMES]",
		Short: "Wait until a worker needs attention",
		Long: `Wait for a report in a worker's current round, or for any other way in which it stops.
It consumes nothing, so it can be killed and run again. NAMES are split on commas and
spaces; with none, it takes your started workers that are not closed.

Outcomes: released (0); empty (1); blocked, stalled (3); silent, worker_gone, message,
timeout (4); failed, rejected, inconclusive (5).`,
		Example:           "  wavedeck gate --any auth,search --until done --timeout 20m\n  wavedeck gate --all --rework",
		ValidArgsFunction: a.completeWorkers,
	}
	c.RunE = a.withDeck(func(ctx context.Context, d *panes.Deck, args []string) error {
		q.All, q.Names = c.Flags().Changed("all"), slices.Concat(q.Names, args, targets)
		for _, word := range gate.SplitNames(until) {
			status, err := ledger.ParseStatus(word)
			if err != nil {
				return fmt.Errorf("--until: %w", err)
			}
			q.Until = append(q.Until, status)
		}
		began := time.Now()
		answer, err := wave.Gate(ctx, d, q, timeout)
		if err != nil {
			return err
		}
		a.doc = a.gated(d, answer, c.Flags(), time.Since(began))
		return answer.Err()
	})
	f := c.Flags()
	f.SortFlags = false
	f.VarPF(modeFlag{&q.Names}, "any", "", "end on the first worker with an outcome (the default)").NoOptDefVal = "true"
	f.VarPF(modeFlag{&q.Names}, "all", "", "wait for every worker to be released; end at once on any other outcome").NoOptDefVal = "true"
	f.StringArrayVar(&targets, "target", nil, "a worker's `NAME`, as an argument is")
	f.StringArrayVar(&q.Except, "except", nil, "leave out these `NAMES`")
	f.StringArrayVar(&until, "until", nil, "a `STATUS` that releases (default done)")
	f.BoolVar(&q.RequirePR, "require-pr", false, "release only on a report with a pr")
	f.BoolVar(&q.Verify, "verify", false, "release a done only on a passing verdict")
	f.BoolVar(&q.Rework, "rework", false, "verify, and send a failing verdict back until the attempts are spent")
	f.DurationVar(&timeout, "timeout", defaultTimeout, "for the whole wait")
	f.DurationVar(&q.Stall, "stall", defaultStall, "how long a worker may sit at a dialog or an error")
	c.MarkFlagsMutuallyExclusive("any", "all")
	_ = c.RegisterFlagCompletionFunc("target", a.completeWorkers)
	_ = c.RegisterFlagCompletionFunc("except", a.completeWorkers)
	return c
}

type gateDoc struct {
	Outcome  gate.Outcome        `json:"outcome"`
	Target   *workerJSON         `json:"target"`
	Report   *inbox.PublicReport `json:"report"`
	Verdict  *verdictJSON        `json:"verdict"`
	Waiting  []workerJSON        `json:"waiting"`
	Waited   float64             `json:"waited_seconds"`
	Released []string            `json:"released"`
	Ready    []string            `json:"ready"`
	Next     []string            `json:"next"`
}

func (a *app) gated(d *panes.Deck, answer gate.Result, flags *pflag.FlagSet, waited time.Duration) gateDoc {
	doc := gateDoc{Outcome: answer.Outcome, Waiting: []workerJSON{}, Waited: waited.Round(time.Millisecond).Seconds(),
		Released: gate.Names(answer.Released), Ready: []string{}, Next: []string{}}
	if w := answer.Target; w != nil {
		doc.Target = new(recorded(w))
		if a.json || doc.Target.Verdict != nil {
			doc.Target = new(observed(w))
		}
		// A verdict on an earlier round says nothing about this answer.
		if doc.Report = doc.Target.Report; answer.Verdict != nil || w.Verdict() != nil {
			doc.Verdict = doc.Target.Verdict
		}
		next := a.next(w)
		if answer.Outcome == gate.Failed && w.State() != ledger.Failed && w.Spec.Subject == 0 {
			next = a.command("resume " + w.Name + " TEXT") // its report is not the one that was asked for
		}
		doc.Next = append(doc.Next, next)
	}
	if answer.Outcome == gate.Released && len(answer.Released) > 1 {
		doc.Next = nil
		for _, w := range answer.Released {
			if next := a.next(w); !slices.Contains(doc.Next, next) {
				doc.Next = append(doc.Next, next)
			}
		}
	}
	for _, w := range answer.Waiting {
		doc.Waiting = append(doc.Waiting, recorded(w))
	}
	if answer.Outcome == gate.Empty || answer.Outcome == gate.Timeout {
		ready, _ := gate.Startable(d.Ledger, d.Caller) // only advice
		if doc.Ready = gate.Names(ready); len(ready) > 0 {
			doc.Next = append(doc.Next, a.command("dispatch --ready"))
		}
	}
	if len(answer.Waiting) > 0 {
		doc.Next = append(doc.Next, a.command(again(flags, answer.Waiting)))
	}
	return doc
}

// again spells the same gate on the rest.
func again(flags *pflag.FlagSet, rest []*ledger.Worker) string {
	words := []string{"gate", "--any", strings.Join(gate.Names(rest), ",")}
	flags.Visit(func(f *pflag.Flag) {
		switch f.Name {
		case "all":
			words[1] = "--all"
		case "until":
			words = append(words, "--until", strings.Join(f.Value.(pflag.SliceValue).GetSlice(), ","))
		case "timeout", "stall":
			words = append(words, "--"+f.Name, f.Value.String())
		case "require-pr", "verify", "rework", "json":
			if f.Value.String() == "true" {
				words = append(words, "--"+f.Name)
			}
		}
	})
	return shellquote.Join(words...)
}

func (d gateDoc) print(w io.Writer) {
	fmt.Fprint(w, string(d.Outcome))
	if d.Target != nil {
		fmt.Fprint(w, ": ", d.Target.Name)
		printReport(w, d.Target.worker.Report())
	}
	fmt.Fprintln(w)
	if d.Outcome == gate.Released {
		d.Verdict.printSteps(w)
	}
	if len(d.Released) > 1 || len(d.Released) > 0 && d.Outcome != gate.Released {
		fmt.Fprintln(w, "all that are released:", strings.Join(d.Released, ", "))
	}
	if len(d.Ready) > 0 {
		fmt.Fprintln(w, "ready to start:", strings.Join(d.Ready, ", "))
	}
	printNext(w, d.Next...)
}

// printReport goes on with a sentence about a worker.
func printReport(w io.Writer, r *ledger.Report) {
	if r == nil {
		return
	}
	fmt.Fprint(w, " reported ", r.Status)
	if r.PR != nil {
		fmt.Fprint(w, " with PR ", *r.PR)
	}
	fmt.Fprint(w, gate.QuotedNote(r))
	if r.Path != "" {
		fmt.Fprint(w, "; its file is ", text.Escape(r.Path))
	}
}
