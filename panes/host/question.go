package host

import (
	"context"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/changes"
)

// captureTimeout bounds how long a person's Enter waits for git to read the worktree.
const captureTimeout = 3 * time.Second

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
func (d *driver) followAttendance() {
	if attended := d.pane.Attended(); attended != d.attended {
		d.attended = attended
		d.attendedAt = time.Now()
	}
	d.person.mu.Lock()
	defer d.person.mu.Unlock()
	if !d.attended {
		d.heldReport = ""
	} else if q := d.person.question; q != nil {
		d.heldReport = q.report
	}
}

// restoreReport removes the rounds of a question whose turn has ended, if they have changed nothing.
func (d *driver) restoreReport(ctx context.Context) error {
	p := &d.person
	p.mu.Lock()
	defer p.mu.Unlock()
	q := p.question
	// The pause lets the agent begin a second prompt that the person typed during the first.
	if q == nil || p.submitted != nil || !d.view.takesMessage() || !d.elapsedOrWake(d.stateAt, agents.Hold) {
		return nil
	}
	if d.turnMayBeStarting(slowStart) {
		return nil
	}
	w := d.dir.Load()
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
	err = d.update(func(e ledger.Edit) error {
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
