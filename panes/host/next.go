package host

import (
	"context"
	"log"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/agents"
)

// How long an agent rests at its prompt before its turn counts as ended without a report.
const (
	restAfterMessage = time.Second
	restAfterPerson  = 5 * time.Second // they may be about to go on talking
	restInBackground = 2 * time.Minute // it may be waiting for the shell that it left running
)

// typeNext types whatever is due to an agent at its prompt: a message, else its workers' returns, else the reminder.
func (d *driver) typeNext(ctx context.Context) error {
	w := d.current()
	switch {
	case w.LoadErr != nil:
		return nil //nolint:nilerr // every reader names the damage; the agent and its pane go on
	case !w.StoppedAt.IsZero():
		return nil
	case len(w.Queue) > 0:
		return d.deliver(ctx, true, d.takeMessage)
	case d.view.State != agents.Ready || w.Closed() || w.Current() == nil:
		return nil
	}
	// Other workers' records are read only when something has happened, not for each frame that the agent draws.
	if d.spec.MayDispatch() && w != d.supervised {
		var err error
		if d.supervising, err = d.typeReturns(ctx); err != nil {
			return err
		}
		d.supervised = d.worker
	}
	if d.supervising || d.flight != nil {
		return nil
	}
	return d.remind(ctx, w)
}

func (d *driver) takeMessage() (text string, err error) {
	err = d.update(func(e ledger.Edit) (err error) {
		if len(e.Queue) == 0 || !e.StoppedAt.IsZero() {
			return ledger.ErrUnchanged
		}
		if text, err = e.Text(e.Queue[0]); err != nil {
			// It cannot be typed, and must not hold up those behind it.
			log.Print(err)
			e.Abandon()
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

// remind asks once a round for the missing report, and the next time records the worker as silent.
func (d *driver) remind(ctx context.Context, w *ledger.Worker) error {
	rest := restAfterMessage
	switch {
	case d.view.Background:
		rest = restInBackground
	case w.Current().Kind == ledger.MessagePerson && w.Current().RemindedAt.IsZero():
		rest = restAfterPerson
	}
	if !owesReport(w) || !d.lasted(d.since, rest) {
		return nil
	}
	mark := func(set func(*ledger.Round)) (marked bool, err error) {
		err = d.update(func(e ledger.Edit) error {
			if marked = owesReport(e.Worker); !marked {
				return ledger.ErrUnchanged
			}
			set(e.Current())
			return nil
		})
		return marked, err
	}
	if !w.Current().RemindedAt.IsZero() || w.RoundUnopened() {
		_, err := mark(func(r *ledger.Round) { r.SilentAt = time.Now() })
		return err
	}
	return d.deliver(ctx, false, func() (string, error) {
		if marked, err := mark(func(r *ledger.Round) { r.RemindedAt = time.Now() }); !marked || d.view.State != agents.Ready {
			return "", err
		}
		return briefs.Reminder(d.ref.Ledger.BinPath()), nil
	})
}
