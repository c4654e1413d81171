package host

import (
	"context"
	"log"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/changes"
)

// captureTimeout bounds how long a person's Enter waits for git to read the worktree.
const captureTimeout = 3 * time.Second

// A person is whoever types in the pane. Lock order is mu, then the worker's lock.
type person struct {
	mu       sync.Mutex
	lines    atomic.Int64 // how many they have submitted
	question *question
}

func (r *rounds) PersonSubmits() func() error {
	r.person.mu.Lock()
	defer r.person.mu.Unlock()
	r.person.lines.Add(1)
	w := r.dir.Load()
	round := w.Current()
	submitsMessage := round != nil && round.OpenedAt.IsZero() && !round.TypedAt.Before(r.launch.At)
	if submitsMessage {
		// The driver has typed a message and not yet submitted it, so this opens that message's round.
		if _, err := r.dir.Update(context.TODO(), openRound); err != nil {
			log.Print(err)
		}
		return nil
	}
	if w.Final() != nil {
		r.person.question = newQuestion(w)
		w = r.dir.Load() // that took time
	}
	return func() error { return r.update(func(e ledger.Edit) error { return e.OpenByPerson(w) }) }
}

// A question is a line that a person submitted after the worker's final report. It opens a round as any prompt does.
// If the turn adds no report and changes no file, the round is removed, and the report stands again.
type question struct {
	report string // the ID of the report that stood
	rounds int    // how many rounds the worker had
	tree   string // the worktree's files, or "" if they could not be read
}

// newQuestion must be called before the agent gets the line.
func newQuestion(w *ledger.Worker) *question {
	q := &question{report: w.FinalID(), rounds: len(w.Rounds)}
	ctx, cancel := context.WithTimeout(context.Background(), captureTimeout)
	defer cancel()
	if work, err := changes.DiffStat(ctx, w); err == nil {
		q.tree = work.Tree
	} else if verdict := w.Verdict(); verdict != nil {
		q.tree = verdict.Tree
	}
	return q
}

// followAttendance notes whether a person is at the pane, and which report waits for them to leave.
func (r *rounds) followAttendance() {
	if attended := r.pane.Attended(); attended != r.attended {
		r.attended = attended
		r.attendedAt = time.Now()
	}
	r.person.mu.Lock()
	defer r.person.mu.Unlock()
	if !r.attended {
		r.heldReport = ""
	} else if q := r.person.question; q != nil {
		r.heldReport = q.report
	}
}

// restoreReport removes the rounds of a question whose turn has ended, if they have changed nothing.
func (r *rounds) restoreReport(ctx context.Context, linesBeforeLook int64) error {
	p := &r.person
	p.mu.Lock()
	defer p.mu.Unlock()
	q := p.question
	if q == nil || !r.status.TurnIsOver || p.lines.Load() != linesBeforeLook {
		return nil
	}
	w := r.dir.Load()
	if len(w.Queue) > 0 {
		return nil // the message replaces the report anyway, unless it is cancelled
	}
	canDrop := func(w *ledger.Worker) bool {
		return len(w.Rounds) > q.rounds && len(w.Queue) == 0 && w.InEmptyPersonRound()
	}
	if !canDrop(w) {
		p.question = nil
		return nil
	}
	work, err := changes.DiffStat(ctx, w)
	if err != nil || work.Tree != q.tree {
		p.question = nil
		return err
	}
	err = r.update(func(e ledger.Edit) error {
		for canDrop(e.Worker) {
			e.DropPersonRound()
		}
		return nil
	})
	if err == nil {
		p.question = nil
	}
	return err
}
