package cmd

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"time"

	"github.com/kballard/go-shellquote"
	"golang.org/x/sync/errgroup"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/changes"
	"github.com/wavedeck/wavedeck/gate/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/agents"
)

// workerJSON is a worker in every document. What is not known is null.
type workerJSON struct {
	Name      string              `json:"name"`
	Number    *int                `json:"number"`
	State     *ledger.State       `json:"state"`
	Live      bool                `json:"live"`
	Round     *int                `json:"round"`
	Agent     *string             `json:"agent"`
	Weight    *string             `json:"weight"`
	Branch    *string             `json:"branch"`
	Worktree  *string             `json:"worktree"`
	Base      *string             `json:"base"`
	PID       *int                `json:"pid"`
	HostPID   *int                `json:"host_pid"`
	Delivery  *ledger.Delivery    `json:"delivery"`
	Report    *inbox.PublicReport `json:"report"`
	Verdict   *verdictJSON        `json:"verdict"`
	Usage     *agents.Usage       `json:"usage"`
	UpdatedAt *time.Time          `json:"updated_at"`

	Title      *string          `json:"title"`
	Repo       string           `json:"repo"`
	Kind       *string          `json:"kind"`
	Role       *string          `json:"role"`
	Owner      *string          `json:"owner"`
	Owns       []string         `json:"owns"`
	Check      []string         `json:"check"`
	Attempts   *attemptsJSON    `json:"attempts"`
	Accepted   *acceptanceJSON  `json:"accepted"`
	Landed     *string          `json:"landed"` // the commit on the base
	Activity   *ledger.Activity `json:"activity"`
	Detail     *string          `json:"detail"`
	Malformed  []malformedJSON  `json:"malformed"`
	StateSince *time.Time       `json:"state_since"`
	ObservedAt *time.Time       `json:"observed_at"`

	Brief   *string      `json:"brief,omitempty"`   // of a dry run
	Changes *changesJSON `json:"changes,omitempty"` // of ls --changes

	worker *ledger.Worker
}

type attemptsJSON struct {
	Spent int `json:"spent"`
	Limit int `json:"limit"`
}

type acceptanceJSON struct {
	By        string    `json:"by"`
	Unchecked bool      `json:"unchecked"`
	At        time.Time `json:"at"`
}

type malformedJSON struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

type verdictJSON struct {
	Result ledger.Result        `json:"result"`
	Commit string               `json:"commit"`
	Stale  *bool                `json:"stale"`
	Steps  []ledger.VerdictStep `json:"steps"`
	At     time.Time            `json:"at"`
}

// known is a pointer to v, or nil for the zero value.
func known[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

// recorded describes a worker from the ledger alone.
func recorded(w *ledger.Worker) workerJSON {
	now, s := w.StateSince(), w.Spec
	j := workerJSON{
		worker: w, Name: w.Name, Number: &w.Number, State: &now.State, Live: w.Live, Round: known(w.RoundNumber()),
		Agent: known(s.Agent), Weight: known(string(s.Weight)), Branch: known(w.Branch), Base: known(s.Base), Delivery: known(w.Delivery()),
		Report: inbox.Public(w.Report()), Verdict: verdictOf(w.LastVerdict()), UpdatedAt: known(w.UpdatedAt),
		Title: known(s.Title), Repo: w.Ledger.Checkout, Kind: known(string(s.Kind)), Role: known(string(s.Role)), Owner: known(s.Notify.Owner),
		Owns: append([]string{}, s.Owns...), Check: append([]string{}, s.Check...), Malformed: []malformedJSON{},
		StateSince: &now.At, ObservedAt: &w.SeenAt,
	}
	if w.LoadErr != nil {
		j.Detail, j.StateSince = new(w.LoadErr.Error()), nil
		return j
	}
	j.Attempts = &attemptsJSON{w.AttemptsSpent(), s.Attempts}
	if w.Fork != "" && !w.Pruned() {
		j.Worktree = new(w.Worktree())
	}
	if j.Report != nil && j.Report.At.After(w.UpdatedAt) {
		j.UpdatedAt = &j.Report.At
	}
	if run := w.Launch; run != nil && w.Live {
		j.PID, j.HostPID, j.Activity, j.Detail = known(run.Agent.PID), known(run.Host.PID), &run.Activity, known(run.Detail)
	}
	if round := w.Current(); w.Accepted() {
		if a := round.Accepted; a != nil {
			j.Accepted = &acceptanceJSON{a.By, a.Unchecked, a.At}
		}
		if round.Landed != nil {
			j.Landed = known(round.Landed.Commit)
		}
	}
	for _, bad := range w.Malformed {
		j.Malformed = append(j.Malformed, malformedJSON{bad.Path, bad.Reason})
	}
	return j
}

func verdictOf(v *ledger.Verdict) *verdictJSON {
	if v == nil {
		return nil
	}
	return &verdictJSON{Result: v.Result, Commit: v.Commit, Steps: v.Steps, At: v.At}
}

// observed adds what costs a look at the worktree and the transcript.
func observed(w *ledger.Worker) workerJSON {
	j := recorded(w)
	if j.Verdict != nil {
		if stale, err := changes.Stale(context.TODO(), w, w.LastVerdict()); err == nil {
			j.Verdict.Stale = &stale
		}
	}
	j.Usage = panes.Usage(w)
	return j
}

// describe is observed for a list. It does not run git for each of a long history of landed and stopped workers.
func (a *app) describe(workers []*ledger.Worker) []workerJSON { return a.describeBy(workers, observed) }

func (a *app) describeBy(workers []*ledger.Worker, observe func(*ledger.Worker) workerJSON) []workerJSON {
	all := make([]workerJSON, len(workers))
	var looks errgroup.Group
	looks.SetLimit(runtime.NumCPU())
	for i, w := range workers {
		looks.Go(func() error {
			if w.ReservesScope() {
				all[i] = observe(w)
			} else if all[i] = recorded(w); a.json {
				all[i].Usage = panes.Usage(w)
			}
			return nil
		})
	}
	_ = looks.Wait()
	return all
}

// workersDoc is the answer of a verb that acts on several workers.
type workersDoc struct {
	Workers []workerJSON `json:"workers"`
	next    string
}

func (d workersDoc) print(w io.Writer) {
	if len(d.Workers) > 0 {
		table(w, d.Workers, false)
	}
	printNext(w, d.next)
}

// workerDoc is the answer of a verb that acts on one.
type workerDoc struct {
	Worker workerJSON `json:"worker"`
	say    string
	next   string
}

func (a *app) answer(w *ledger.Worker, say string) workerDoc {
	return workerDoc{Worker: observed(w), say: say, next: a.next(w)}
}

func (d workerDoc) print(w io.Writer) {
	if d.say != "" {
		fmt.Fprintln(w, d.say)
		printNext(w, d.next)
	}
}

// command spells a wavedeck command that works on the same repository as this one.
func (a *app) command(args string) string {
	if a.repo != "." {
		args = shellquote.Join("-C", a.repo) + " " + args
	}
	return "wavedeck " + args
}

func (a *app) next(w *ledger.Worker) string {
	return a.command(gate.Next(w, gate.NewLookup(w.Ledger, nil)))
}

func printNext(w io.Writer, commands ...string) {
	for _, command := range commands {
		if command != "" {
			fmt.Fprintln(w, "next:", command)
		}
	}
}
