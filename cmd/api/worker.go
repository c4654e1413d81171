package api

import (
	"cmp"
	"context"
	"time"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/changes"
)

// Worker is a worker in every document.
type Worker struct {
	Name      string              `json:"name"`
	Number    *int                `json:"number"`
	State     *worker.State       `json:"state"`
	Live      bool                `json:"live"`
	Round     *int                `json:"round"`
	Agent     *string             `json:"agent"`
	Weight    *worker.Weight      `json:"weight"`
	Branch    *string             `json:"branch"`
	Worktree  *string             `json:"worktree"`
	Base      *string             `json:"base"`
	PID       *int                `json:"pid"`
	HostPID   *int                `json:"host_pid"`
	Delivery  *worker.Delivery    `json:"delivery"`
	Report    *inbox.PublicReport `json:"report"`
	Verdict   *Verdict            `json:"verdict"`
	Usage     *agents.Usage       `json:"usage"`
	UpdatedAt *time.Time          `json:"updated_at"`

	Title          *string          `json:"title"`
	Interactive    bool             `json:"interactive"`
	Sandbox        bool             `json:"sandbox"`
	Machine        string           `json:"machine"`
	HeardAt        *time.Time       `json:"heard_at"`      // when its machine last answered, if that is another one
	RefusedHosts   []string         `json:"refused_hosts"` // that its sandbox did not let it reach
	Dir            *string          `json:"dir"`
	Group          *string          `json:"group"` // the name that best-of gave it and its rivals
	PrunedAt       *time.Time       `json:"pruned_at"`
	Repo           string           `json:"repo"`
	Model          *string          `json:"model"`
	PermissionMode *string          `json:"permission_mode"`
	Kind           *worker.Kind     `json:"kind"`
	Role           *worker.Role     `json:"role"`
	Owner          *string          `json:"owner"`
	Owns           []string         `json:"owns"`
	Check          []string         `json:"check"`
	Attempts       *Attempts        `json:"attempts"`
	Accepted       *Acceptance      `json:"accepted"`
	Landed         *string          `json:"landed"`         // the commit on the base
	LandingUndone  *string          `json:"landing_undone"` // the landed commit, if the user has reset or reverted it
	Pushed         *Pushed          `json:"pushed"`
	PullRequest    *PullRequest     `json:"pull_request"`
	Activity       *worker.Activity `json:"activity"`
	Detail         *string          `json:"detail"`
	ResetsAt       *time.Time       `json:"resets_at"` // when the usage limit in Detail ends
	Malformed      []Malformed      `json:"malformed"`
	StateSince     *time.Time       `json:"state_since"`
	ObservedAt     *time.Time       `json:"observed_at"`

	Brief   *string  `json:"brief,omitempty"`   // only in a dry run
	Changes *Changes `json:"changes,omitempty"` // only in ls --changes

	// Record is the worker that this was made from, for printing. It is nil in a dry run.
	Record *ledger.Worker `json:"-"`
}

type Attempts struct {
	Spent int `json:"spent"`
	Limit int `json:"limit"`
}

// Acceptance says who accepted a worker.
type Acceptance struct {
	By        string    `json:"by"`
	Unchecked bool      `json:"unchecked"`
	At        time.Time `json:"at"`
}

// Malformed is a file in a reports folder that is not a report.
type Malformed struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Verdict is the result of a verification.
type Verdict struct {
	Result    worker.Result        `json:"result"`
	Commit    string               `json:"commit"`
	Stale     *bool                `json:"stale"`
	BaseMoved *bool                `json:"base_moved"`
	Steps     []worker.VerdictStep `json:"steps"`
	At        time.Time            `json:"at"`
	Kept      bool                 `json:"kept"`       // the checks were not run again, as the work is the same
	CheckedAt *time.Time           `json:"checked_at"` // when the checks ran
	Log       *string              `json:"log"`        // the whole output of checks that did not pass
}

// Changes sums up a worker's change.
type Changes struct {
	Files    int               `json:"files"`
	Added    int               `json:"added"`
	Removed  int               `json:"removed"`
	Overlaps []changes.Overlap `json:"overlaps"`
}

// WorkersDoc is the document of a verb that acts on several workers.
type WorkersDoc struct {
	Status
	Workers []Worker `json:"workers"`
	Next    string   `json:"-"` // the command to run next, if there is an obvious one
}

// WorkerDoc is the document of a verb that acts on one worker.
type WorkerDoc struct {
	Status
	Worker Worker `json:"worker"`
	Next   string `json:"-"`
}

func (c *Call) workerDoc(ctx context.Context, w *ledger.Worker) WorkerDoc {
	worker := c.worker(ctx, w)
	return WorkerDoc{Worker: worker, Next: c.next(worker.Record)}
}

// worker describes one worker in full.
func (c *Call) worker(ctx context.Context, w *ledger.Worker) Worker {
	return c.inspect(ctx, []*ledger.Worker{w}, app.InspectOptions{Usage: !c.ForText, Closed: true})[0]
}

// Workers describes a list of workers. It does not check the verdicts of those that are landed or stopped.
func (c *Call) Workers(ctx context.Context, workers []*ledger.Worker) []Worker {
	return c.inspect(ctx, workers, app.InspectOptions{Usage: !c.ForText})
}

func (c *Call) inspect(ctx context.Context, workers []*ledger.Worker, o app.InspectOptions) []Worker {
	all := make([]Worker, len(workers))
	for i, details := range c.Inspect(ctx, workers, o) {
		j := newWorker(details.Worker)
		j.Usage = details.Usage
		if j.Verdict != nil {
			j.Verdict.Stale, j.Verdict.BaseMoved = details.Stale, details.BaseMoved
		}
		if work := details.Changes; work != nil {
			j.Changes = &Changes{len(work.Files), work.Added, work.Removed, notNil(details.Overlaps)}
		}
		all[i] = j
	}
	return all
}

// newPlannedWorker describes what is known of a worker before it is created.
func newPlannedWorker(name string, l *ledger.Ledger, s worker.Spec) Worker {
	return Worker{
		Name: name, Repo: l.Checkout, Title: nilIfZero(s.Title), Owner: nilIfZero(s.Notify.Owner),
		Agent: nilIfZero(s.Agent), Model: nilIfZero(s.Model), PermissionMode: nilIfZero(s.PermissionMode),
		Base: nilIfZero(s.Base), Kind: nilIfZero(s.Kind), Role: nilIfZero(s.Role), Weight: nilIfZero(s.Weight),
		Owns: notNil(s.Owns), Check: notNil(s.Check), Interactive: s.Interactive, Dir: nilIfZero(s.Dir),
		Branch: nilIfZero(s.Branch), Group: nilIfZero(s.Group.Name), Sandbox: s.Sandbox, RefusedHosts: []string{},
		Machine: cmp.Or(s.Machine, worker.LocalMachine),
	}
}

// newWorker describes a worker from its record alone.
func newWorker(w *ledger.Worker) Worker {
	state := w.StateSince()
	j := newPlannedWorker(w.Name, w.Ledger, w.Spec)
	j.Record, j.Number, j.State, j.Live, j.ObservedAt = w, &w.Number, &state.State, w.Live, &w.SeenAt
	j.Malformed = []Malformed{}
	if w.LoadErr != nil {
		j.Detail = new(w.LoadErr.Error())
		return j
	}
	j.StateSince, j.UpdatedAt, j.PrunedAt = &state.At, nilIfZero(w.UpdatedAt), nilIfZero(w.PrunedAt)
	j.Round, j.Branch, j.Delivery = nilIfZero(w.RoundNumber()), nilIfZero(w.Branch), nilIfZero(w.Delivery())
	j.Report, j.Verdict = inbox.Public(w.Report()), newVerdict(w.LastVerdict())
	j.Attempts = &Attempts{w.AttemptsSpent(), w.AttemptLimit()}
	if w.Fork != "" && !w.Pruned() {
		j.Worktree = nilIfZero(w.WorktreeOnMachine())
	}
	if j.Report != nil && j.Report.At.After(w.UpdatedAt) {
		j.UpdatedAt = &j.Report.At
	}
	if launch := w.Launch; launch != nil && w.Live {
		j.PID, j.HostPID = nilIfZero(launch.Agent.PID), nilIfZero(launch.Host.PID)
		j.Activity, j.Detail = &launch.Activity, nilIfZero(launch.Detail)
		j.ResetsAt = nilIfZero(launch.ResetsAt)
	}
	j.addMachine(w)
	if stop := w.LimitStop(); stop != nil {
		j.Detail = &stop.Reason
	}
	if round := w.Current(); w.Accepted() {
		if a := round.Accepted; a != nil {
			j.Accepted = &Acceptance{a.By, a.Unchecked, a.At}
		}
		if round.Landed != nil {
			j.Landed = nilIfZero(round.Landed.Commit)
		}
	}
	j.RefusedHosts = notNil(w.RefusedHosts())
	j.addRemote(w)
	if w.UndoneLanding != nil {
		j.LandingUndone = &w.UndoneLanding.Commit
	}
	for _, file := range w.Malformed {
		j.Malformed = append(j.Malformed, Malformed{file.Path, file.Reason})
	}
	return j
}

func (j *Worker) addMachine(w *ledger.Worker) {
	j.Machine = w.MachineName()
	if w.Placement == nil {
		return
	}
	j.PID, j.HostPID = nil, nil // a script would signal a process of this machine
	j.HeardAt = nilIfZero(w.LinkStatus.HeardAt)
	if detail := cmp.Or(w.LinkStatus.Problem, w.LinkStatus.Pending, w.WhyLost()); detail != "" && !w.Closed() {
		j.Detail = &detail
	}
}

func newVerdict(v *worker.Verdict) *Verdict {
	if v == nil {
		return nil
	}
	return &Verdict{
		Result: v.Result, Commit: v.Commit, Steps: v.Steps, At: v.At,
		Kept: v.Kept, CheckedAt: nilIfZero(v.CheckedAt), Log: nilIfZero(v.Log),
	}
}

// nilIfZero makes JSON's null of a zero value.
func nilIfZero[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

// notNil makes JSON's [] of a nil slice.
func notNil[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
