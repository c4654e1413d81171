package host

import (
	"context"
	"log"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
)

// How long an agent is idle before its turn counts as ended without a report.
const (
	idleAfterMessage = time.Second
	idleAfterPerson  = 5 * time.Second // they may be about to go on
	idleInBackground = 2 * time.Minute // it may be waiting for the shell that it left running
)

// How long a turn may take to show: see turnMayBeStarting. A reminder can afford to wait longer than a message.
const (
	slowStart     = 5 * time.Second
	verySlowStart = 30 * time.Second
)

// typeNext types to an agent at its prompt: a message, or else its own workers' events, or else the reminder.
func (d *driver) typeNext(ctx context.Context) error {
	w := d.current()
	switch {
	case w.LoadErr != nil:
		return nil //nolint:nilerr // every reader reports the damage, and the agent and its pane go on
	case !w.StoppedAt.IsZero(), d.turnMayBeStarting(slowStart):
		return nil
	case len(w.Queue) > 0:
		if err := d.relaunchForChecks(w); err != nil || d.relaunching {
			return err
		}
		return d.deliver(ctx, true, d.takeMessage)
	case d.view.State != agents.Ready || w.Closed() || w.Current() == nil:
		return nil
	}
	// Other workers' records are read only when something has happened, not for each frame that the agent draws.
	if d.options.Dispatch && w != d.childrenReadFor {
		var err error
		if d.hasOpenChildren, err = d.typeEvents(ctx); err != nil {
			return err
		}
		d.childrenReadFor = d.worker
	}
	if d.hasOpenChildren || d.paste != nil {
		return nil
	}
	return d.remind(ctx, w)
}

func (d *driver) takeMessage() (text string, err error) {
	err = d.update(func(e ledger.Edit) (err error) {
		if len(e.Queue) == 0 || !e.StoppedAt.IsZero() {
			return ledger.ErrUnchanged
		}
		if e.Queue[0].Blank {
			d.wakeAt(time.Now())
			return e.OpenBlankRound()
		}
		if text, err = e.Text(e.Queue[0]); err != nil {
			// It cannot be typed, and must not delay those behind it.
			log.Print(err)
			e.Abandon()
			d.wakeAt(time.Now())
			text = ""
			return nil
		}
		return e.BeginTyping()
	})
	return text, err
}

func owesReport(w *ledger.Worker) bool {
	return w.Final() == nil && len(w.Queue) == 0 && !w.Closed() && w.Current().SilentAt.IsZero()
}

// remind asks once in a round for the missing report. The next time, it records the worker as silent.
// It does neither while a person is at the pane, or for an interactive worker.
func (d *driver) remind(ctx context.Context, w *ledger.Worker) error {
	if d.attended || w.Spec.Interactive || !owesReport(w) || d.turnMayBeStarting(verySlowStart) {
		return nil
	}
	round := w.Current()
	idle := idleAfterMessage
	switch {
	case d.view.Background:
		idle = idleInBackground
	case round.Kind == worker.MessagePerson && round.RemindedAt.IsZero():
		idle = idleAfterPerson
	}
	if !d.elapsedOrWake(d.stateAt, idle) || !d.elapsedOrWake(d.attendedAt, idleAfterMessage) {
		return nil
	}
	if !round.RemindedAt.IsZero() || w.RoundUnopened() {
		_, err := d.markIfReportOwed(func(r *worker.Round) { r.SilentAt = time.Now() })
		return err
	}
	return d.deliver(ctx, false, func() (string, error) {
		if d.pane.Attended() {
			return "", nil
		}
		marked, err := d.markIfReportOwed(func(r *worker.Round) { r.RemindedAt = time.Now() })
		if !marked || err != nil || d.view.State != agents.Ready {
			return "", err
		}
		return briefs.Reminder(d.dir.Ledger.BinPath()), nil
	})
}

func (d *driver) markIfReportOwed(mark func(*worker.Round)) (marked bool, err error) {
	err = d.updateObserved(func(e ledger.Edit) error {
		marked = owesReport(e.Worker)
		if !marked {
			return ledger.ErrUnchanged
		}
		mark(e.Current())
		return nil
	})
	return marked, err
}
