package panes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/host"
)

// endingPatience is how long a process that has reported, or died, is given to be seen to end.
const endingPatience = 5 * time.Second

// restart starts a worker again, in the same worktree, with the post queued.
func (d *Deck) restart(ctx context.Context, ref ledger.WorkerDir, post Delivery) error {
	w := ref.Load()
	if w.Launch == nil {
		return cmp.Or(w.LoadErr, d.requeue(ctx, w, post))
	}
	lock, err := d.takeHostLock(ctx, ref, w.Launch, post)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	w = ref.Load()
	if err := cmp.Or(post.check(w), checkAttemptsLeft(w, post)); err != nil {
		return err
	}
	// A free lock does not prove that the old agent's descendants are dead.
	if err := host.ProcessTree(w.Launch).End(time.Second); err != nil {
		return err
	}
	conversation, err := d.conversation(w, post)
	if err != nil {
		return err
	}
	_, missing := os.Stat(w.Worktree())
	if missing != nil {
		d.Warnf("warning: the worktree of %q was deleted; it is made again from branch %s, without what was not committed", w.Name, w.Branch)
	}
	if err := d.makeWorktree(ctx, w, ""); err != nil {
		return fmt.Errorf("worker %q %w: %w", w.Name, ErrStart, err)
	}
	transcript := ""
	if post.Fresh || w.Spec.Plain() {
		transcript = d.transcriptOrScreen(w)
	}
	w, err = ref.Update(ctx, func(e ledger.Edit) error {
		if err := post.check(e.Worker); err != nil {
			return err
		}
		noteGone(e)
		e.Launch, e.Conversation, e.StoppedAt = host.NewLaunch(), conversation, time.Time{}
		e.Prepared = e.Prepared && missing == nil
		if post.Fresh || e.Spec.Plain() {
			return handOver(e, post, transcript)
		}
		return post.enqueue(e)
	})
	if err != nil {
		return err
	}
	if err := host.Spawn(ref, lock); err != nil {
		return err
	}
	lock.Unlock()
	// Later messages are each typed after a turn, which may be long.
	return d.await(ctx, ref, w.Queue[0].ID, time.Now(), post.Wait, false)
}

// requeue puts a worker that never started back among those that wait.
func (d *Deck) requeue(ctx context.Context, w *ledger.Worker, post Delivery) error {
	if w.StoppedAt.IsZero() || !post.SkipIfQueued {
		return apperr.Errorf("worker %q has not started", w.Name).
			WithHint(`"wavedeck dispatch --ready" starts it once it can start`)
	}
	_, err := w.Update(ctx, func(e ledger.Edit) error { e.StoppedAt = time.Time{}; return nil })
	if err == nil {
		d.Warnf("%s had not started, and is waiting again; \"wavedeck dispatch --ready\" starts it once it can start", w.Name)
	}
	return err
}

// noteGone keeps the fact that a worker was gone, for its owner's inbox, before it is made untrue.
func noteGone(e ledger.Edit) {
	ended := *e.Worker
	ended.Live = false // the caller holds the host's lock
	if now, round := ended.StateSince(), e.Current(); now.State == ledger.Gone && round != nil && round.GoneAt.IsZero() {
		round.GoneAt = now.At
	}
}

// takeHostLock takes the host's lock. A process that still holds it is given time to end, and is then ended if the post is
// wavedeck's answer to its report, or replaces its conversation.
func (d *Deck) takeHostLock(ctx context.Context, ref ledger.WorkerDir, old *ledger.Launch, post Delivery) (lock *ledger.Lock, err error) {
	began := time.Now()
	waitErr := poll(ctx, func() bool {
		w := ref.Load()
		if err = cmp.Or(post.check(w), checkAttemptsLeft(w, post)); err != nil {
			return true
		}
		if lock, err = ref.TryHost(); !errors.Is(err, ledger.ErrLocked) {
			return true
		}
		waited, state := time.Since(began), w.State()
		busy := state == ledger.Working || state == ledger.Starting
		switch {
		case w.Live && w.StoppedAt.IsZero() && (w.Launch.Token != old.Token || w.Launch.Agent.PID == 0) && !w.Spec.Plain() && !post.Fresh:
			err = errRestarted
			return true
		case waited < endingPatience && (w.Spec.Plain() || busy || !w.Live):
		case waited > 3*endingPatience || busy || !post.Fresh && post.Kind != ledger.MessageRework && post.Kind != ledger.MessageReview:
			err = apperr.Errorf("worker %q is still running", w.Name).
				WithHint(`wait for it to end, or "wavedeck stop %s --force" first`, w.Name)
			return true
		default:
			err = host.ProcessTree(w.Launch).End(time.Second)
			return err != nil
		}
		return false
	})
	return lock, cmp.Or(waitErr, err)
}

func checkAttemptsLeft(w *ledger.Worker, post Delivery) error {
	if post.Fresh && len(w.Rounds) > 0 && !queuedFresh(w) && w.AttemptsSpent() >= w.Spec.Attempts {
		return apperr.Errorf("worker %q has spent its %d attempts", w.Name, w.Spec.Attempts).
			WithHint("its work is kept in %s; dispatch a new brief", w.Worktree())
	}
	return nil
}

func queuedFresh(w *ledger.Worker) bool {
	return len(w.Queue) > 0 && w.Queue[0].Kind == ledger.MessageFresh
}

// conversation returns what the next launch continues: nothing, if it is to begin a new one.
func (d *Deck) conversation(w *ledger.Worker, post Delivery) (ledger.Conversation, error) {
	if w.Spec.Plain() {
		return ledger.Conversation{}, nil
	}
	profile, err := d.profile(w)
	if err != nil {
		return ledger.Conversation{}, err
	}
	if _, err := profile.Installed(); err != nil || post.Fresh || len(w.Rounds) == 0 || queuedFresh(w) {
		return ledger.Conversation{}, err
	}
	found, err := host.FindConversation(w, profile)
	if errors.Is(err, agents.ErrLost) || err == nil && !w.Conversation.Begun {
		err = apperr.Errorf("the conversation of worker %q is lost, so it cannot be resumed", w.Name).
			WithHint(`"wavedeck resume %s --fresh" opens a new one in the same worktree, with the brief and the reports`, w.Name)
	}
	return ledger.Conversation{ID: found.ID, Transcript: found.Path, Since: w.Conversation.Since, Begun: true}, err
}

// transcriptOrScreen returns the best record that is left of what a worker did.
func (d *Deck) transcriptOrScreen(w *ledger.Worker) string {
	if entries, err := d.Transcript(w); err == nil {
		// The handover opens with the brief, and once is enough.
		return Transcribe(entries[min(1, len(entries)):])
	}
	screen, _ := d.Read(w, true)
	return screen
}

// handOver makes one message of all that a new process must know: it has no memory, and a plain command gets no second.
func handOver(e ledger.Edit, post Delivery, transcript string) error {
	last, err := post.text(e)
	if err != nil {
		return err
	}
	kind, texts := cmp.Or(post.Kind, ledger.MessageSend), []string{}
	whole := len(e.Rounds) == 0 || queuedFresh(e.Worker) || e.Spec.Plain() && (len(e.Queue) > 0 || kind == ledger.MessageBrief)
	for _, m := range slices.Backward(e.Queue) {
		queued, err := e.Text(m)
		if err != nil {
			return err
		}
		if texts = slices.Insert(texts, 0, queued); m.Kind != ledger.MessageSend {
			kind = m.Kind
		}
	}
	message := strings.TrimSpace(strings.Join(append(texts, last), "\n\n"))
	if !whole {
		brief, reports, err := briefAndReports(e.Worker)
		if err != nil {
			return err
		}
		if message, err = briefs.Handover(brief, reports, transcript, message); err != nil {
			return err
		}
	}
	if len(message) > text.MaxMessage {
		return &text.LimitError{What: "a message", Limit: text.MaxMessage}
	}
	if post.Fresh && len(e.Rounds) > 0 {
		kind = ledger.MessageFresh
	}
	e.Queue = nil
	_, err = e.Enqueue(kind, message)
	return err
}

// briefAndReports returns the latest brief that the worker was given, and all its final reports.
func briefAndReports(w *ledger.Worker) (brief string, reports []briefs.Earlier, err error) {
	latest := w.Rounds[0].Message
	for i, round := range w.Rounds {
		if round.Kind == ledger.MessageBrief {
			latest = round.Message
		}
		for _, r := range w.FinalsOf(i + 1) {
			reports = append(reports, briefs.Earlier{Round: i + 1, Status: string(r.Status), Note: r.Note})
		}
	}
	brief, err = w.Text(latest)
	return brief, reports, err
}
