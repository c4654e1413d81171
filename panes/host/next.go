package host

import (
	"context"
	"log"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/driver"
)

// How long an agent is idle before its turn counts as ended without a report.
const (
	idleAfterMessage = time.Second
	idleAfterPerson  = 5 * time.Second // they may be about to go on
)

// A message is the driver.Message of one text.
type message struct {
	*rounds
	opensRound bool // it is from the queue, and not a reminder or a list of events
	take       func(driver.Status) (string, error)
}

func (r *rounds) send(ctx context.Context, opensRound bool, take func(driver.Status) (string, error)) error {
	r.gitSync.BeforeMessage()
	return r.agent.Send(ctx, message{r, opensRound, take})
}

func (m message) Take(now driver.Status) (string, error) {
	if !proc.Process(m.process).Alive() { // its pane still shows its prompt
		return "", nil
	}
	text, err := m.take(now)
	if err == nil && text != "" {
		m.sending = true
		m.beginTurn()
	}
	return text, err
}

func (m message) Submit() error {
	if !m.opensRound {
		return nil
	}
	return m.update(openRound)
}

func openRound(e ledger.Edit) error {
	if !e.Current().OpenedAt.IsZero() {
		return ledger.ErrUnchanged
	}
	return e.OpenRound()
}

func (m message) Progress() (maySeeTurn, hasReported bool, err error) {
	w := m.dir.Load()
	if w.LoadErr != nil || !m.opensRound {
		return true, false, w.LoadErr
	}
	isOpen := !w.Current().OpenedAt.IsZero() // a turn that begins before that is not this message's
	return isOpen, isOpen && len(w.Reports) > 0, nil
}

func (m message) Finish(beganTurn bool, now driver.Status) (err error) {
	if m.opensRound {
		err = m.observe(now, func(round *worker.Round) {
			round.Unconfirmed = !beganTurn
			if beganTurn {
				round.StartedAt = time.Now()
			}
		})
	}
	m.sending = err != nil
	return err
}

// sendNext gives an agent at its prompt a message, or else its own workers' events, or else the reminder.
func (r *rounds) sendNext(ctx context.Context, w *ledger.Worker) error {
	if len(w.Queue) > 0 {
		if err := r.agent.RestartIfOutdated(w, r.relaunch); err != nil || r.relaunching {
			return err
		}
		return r.send(ctx, true, r.takeMessage)
	}
	if r.status.Activity != worker.Idle || w.Closed() || w.Current() == nil {
		return nil
	}
	// Other workers' records are read only when something has happened, not for each frame that the agent draws.
	if w.Spec.MayDispatch() && w != r.childrenReadFor {
		var err error
		if r.hasOpenChildren, err = r.typeEvents(ctx); err != nil {
			return err
		}
		r.childrenReadFor = r.worker
	}
	switch {
	case r.sending:
		return nil
	case w.Spec.Interactive:
		return r.recordEndOfTurn(w)
	case r.hasOpenChildren:
		return nil
	}
	return r.remind(ctx, w)
}

// recordEndOfTurn records, once for each turn, that an interactive agent waits for its person.
func (r *rounds) recordEndOfTurn(w *ledger.Worker) error {
	isDue := func(w *ledger.Worker) bool { return w.WaitsForPerson() && !w.HasEndedTurn() }
	mayYetBegin := w.Current().StartedAt.IsZero() && !r.alarm.ElapsedOrWake(r.status.MayGoOnUntil, 0)
	if !isDue(w) || mayYetBegin || !r.status.TurnIsOver || !r.alarm.ElapsedOrWake(r.status.Since, idleAfterMessage) {
		return nil
	}
	return r.updateObserved(func(e ledger.Edit) error {
		if !isDue(e.Worker) {
			return ledger.ErrUnchanged
		}
		e.Launch.TurnEndedAt = time.Now()
		return nil
	})
}

func (r *rounds) takeMessage(driver.Status) (text string, err error) {
	err = r.update(func(e ledger.Edit) (err error) {
		if len(e.Queue) == 0 || !e.StoppedAt.IsZero() {
			return ledger.ErrUnchanged
		}
		if e.Queue[0].Blank {
			r.alarm.WakeIn(0)
			return e.OpenBlankRound()
		}
		if text, err = e.Text(e.Queue[0]); err != nil {
			// It cannot be typed, and must not delay those behind it.
			log.Print(err)
			e.Abandon()
			r.alarm.WakeIn(0)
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
// It does neither while a person is at the pane.
func (r *rounds) remind(ctx context.Context, w *ledger.Worker) error {
	if r.attended || !owesReport(w) || !r.alarm.ElapsedOrWake(r.status.MayGoOnUntil, 0) {
		return nil
	}
	round := w.Current()
	idle := idleAfterMessage
	if round.Kind == worker.MessagePerson && round.RemindedAt.IsZero() {
		idle = idleAfterPerson
	}
	if !r.alarm.ElapsedOrWake(r.status.Since, idle) || !r.alarm.ElapsedOrWake(r.attendedAt, idleAfterMessage) {
		return nil
	}
	if !round.RemindedAt.IsZero() || w.RoundUnopened() {
		_, err := r.markIfReportOwed(func(round *worker.Round) { round.SilentAt = time.Now() })
		return err
	}
	return r.send(ctx, false, func(now driver.Status) (string, error) {
		if r.pane.Attended() {
			return "", nil
		}
		marked, err := r.markIfReportOwed(func(round *worker.Round) { round.RemindedAt = time.Now() })
		if !marked || err != nil || now.Activity != worker.Idle {
			return "", err
		}
		return briefs.Reminder(w.OwesPlan(), r.dir.Ledger.BinPath()), nil
	})
}

func (r *rounds) markIfReportOwed(mark func(*worker.Round)) (marked bool, err error) {
	err = r.updateObserved(func(e ledger.Edit) error {
		marked = owesReport(e.Worker)
		if !marked {
			return ledger.ErrUnchanged
		}
		mark(e.Current())
		return nil
	})
	return marked, err
}
