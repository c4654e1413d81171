package panes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/async"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/host"
)

var (
	// ErrStart means that a worker's agent ended, or never began, before it took its message.
	ErrStart = apperr.New(apperr.Machine, "failed to start")
	// ErrNotReady means that a worker's agent is not at its prompt. The message stays queued, and is typed once it is.
	ErrNotReady = apperr.New(apperr.NeedsPerson, "is not ready")
)

const (
	dialogGrace     = 2 * time.Second  // some dialogs close by themselves
	typingTimeout   = 30 * time.Second // longer than a host spends on repeating Enter
	setupNewsEvery  = 10 * time.Second
	shownErrorLines = 12 // of the screen of an agent that failed to start
)

// poll calls done, ever less often, until it returns true. These waits are mostly over in milliseconds, and a file
// watcher would add more than that to the command's exit.
func poll(ctx context.Context, done func() bool) error {
	for pause := time.Millisecond / 2; !done(); pause = min(pause*17/16, 50*time.Millisecond) {
		if err := async.Sleep(ctx, pause); err != nil {
			return err
		}
	}
	return nil
}

// AwaitBriefs waits until each worker, just started, has taken its brief or has shown why it cannot.
func (l Lifecycle) AwaitBriefs(ctx context.Context, workers []*ledger.Worker, timeout time.Duration) error {
	began := time.Now()
	errs := make([]error, len(workers))
	var waits sync.WaitGroup
	for i, w := range Reload(workers) {
		wait := messageWait{id: firstMessageID(w), began: began, timeout: timeout}
		waits.Go(func() { errs[i] = l.await(ctx, w.WorkerDir, wait) })
	}
	waits.Wait()
	return apperr.Join(errs)
}

// AwaitExit gives the host of a pane that has closed a moment to record that.
func AwaitExit(ctx context.Context, w *ledger.Worker) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_ = poll(ctx, func() bool { return !w.Load().Live }) // it may have been started again
}

func firstMessageID(w *ledger.Worker) int {
	switch {
	case len(w.Rounds) > 0:
		return w.Rounds[0].ID
	case len(w.Queue) > 0:
		return w.Queue[0].ID
	}
	return 0
}

// A messageWait is a wait for an agent to take one message.
type messageWait struct {
	id      int
	began   time.Time
	timeout time.Duration // DefaultWait if 0; time spent in setup does not count
	// onlyIfIdle ends the wait if the message is queued behind a turn, or behind a line that a person is typing.
	onlyIfIdle bool

	notify notice.Func
	step   string // of the setup, as last told
	toldAt time.Time
}

func (l Lifecycle) await(ctx context.Context, dir ledger.WorkerDir, wait messageWait) error {
	wait.timeout, wait.notify = cmp.Or(wait.timeout, DefaultWait), l.Notify
	var result error
	err := poll(ctx, func() (over bool) {
		over, result = wait.check(dir.Load())
		return over
	})
	return cmp.Or(err, result)
}

// check reports whether the wait is over, and with what error.
func (m *messageWait) check(w *ledger.Worker) (over bool, err error) {
	if w.LoadErr != nil {
		return true, w.LoadErr
	}
	delivery := w.DeliveryOf(m.id)
	wasCancelled := delivery == ""
	var round worker.Round // stays empty while the message is queued
	if i := slices.IndexFunc(w.Rounds, func(r worker.Round) bool { return r.ID == m.id }); i >= 0 {
		round = w.Rounds[i]
	}
	launch := cmp.Or(w.Launch, &worker.Launch{})
	// A blank round opens before the agent starts, so it does not show that the agent is ready.
	isStarting := round.Blank && w.Spec.Can().ShowTurns && launch.Activity != worker.Idle && launch.Activity != worker.Busy
	if (delivery == worker.Started && !isStarting) || wasCancelled {
		return true, nil
	}
	isOccupied := launch.Draft || launch.Activity == worker.Busy
	isBeingTyped := delivery == worker.Typed && time.Since(round.TypedAt) < typingTimeout
	switch {
	case round.Unconfirmed && round.OpenedAt.IsZero():
		return true, fmt.Errorf("the message could not be typed to %q: %s", w.Name, host.HostLog(w.WorkerDir))
	case round.Unconfirmed:
		m.notify.Warnf(`the message was typed to %q, but no turn was seen to begin; look with "wavedeck read %[1]s"`,
			w.Name)
		return true, nil
	case w.Unreachable:
		return true, notReadyYet(w, fmt.Sprintf("machine %q is unreachable", w.PlacedOn()))
	case !w.Live:
		return true, StartError(w)
	case m.onlyIfIdle && delivery == worker.Queued && isOccupied:
		return true, nil
	case launch.Activity == worker.Preparing:
		m.tellOfSetup(w, time.Now())
		m.began = time.Now()
		return false, nil
	case launch.Activity == worker.AtDialog && time.Since(launch.Since) > dialogGrace:
		return true, notReady(w, w.StallReason())
	case time.Since(m.began) < m.timeout || isBeingTyped:
		return false, nil
	case w.AwaitsLaunch():
		return true, notReadyYet(w, cmp.Or(w.LinkStatus.Pending, "its machine is still getting the repository"))
	case launch.Draft:
		return true, notReady(w, "a person has a line half typed")
	}
	return true, notReady(w, fmt.Sprintf("it has not been seen at its prompt in %v", m.timeout))
}

// tellOfSetup names each step of a worker's setup. Of a long one it gives the time so far, and the last line of output.
func (m *messageWait) tellOfSetup(w *ledger.Worker, now time.Time) {
	switch step := w.Launch.Detail; {
	case step == "":
	case step != m.step:
		m.step, m.toldAt = step, now
		m.notify.Progressf("%s: %s", w.Name, text.Escape(step))
	case now.Sub(m.toldAt) >= setupNewsEvery:
		m.toldAt = now
		news := `"wavedeck attach ` + w.Name + `" shows it`
		if lines := lastLines(w, 1); len(lines) > 0 {
			news = text.Escape(text.Clip(lines[0], 100))
		}
		m.notify.Progressf("%s: %s, for %v: %s", w.Name, text.Escape(step), now.Sub(w.Launch.Since).Round(time.Second), news)
	}
}

// lastLines returns the last lines of a worker's screen that are not blank.
func lastLines(w *ledger.Worker, n int) []string {
	shown, _ := host.Address(w.WorkerDir).Text(false) // a host that failed early has left no screen
	lines := slices.DeleteFunc(strings.Split(shown, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	return lines[max(len(lines)-n, 0):]
}

func notReady(w *ledger.Worker, reason string) error {
	if w.Delivery() == worker.Typed {
		reason += "; that appeared while the message was typed, so check that the agent has it"
	}
	return apperr.Errorf("worker %q %w: %s", w.Name, ErrNotReady, reason).
		WithHint(`a person can answer with "wavedeck attach %s"; the message is typed after that`, w.Name)
}

// notReadyYet is notReady for a cause that is not in the worker's pane.
func notReadyYet(w *ledger.Worker, reason string) error {
	return apperr.Errorf("worker %q %w: %s", w.Name, ErrNotReady, reason).
		WithHint(`its message is kept, and is typed once that changes; wait with "wavedeck gate %s"`, w.Name)
}

// StartError says why a worker ended before it took its message, with the last lines of its screen.
func StartError(w *ledger.Worker) error {
	reason := cmp.Or(host.HostLog(w.WorkerDir), "its host was killed")
	if w.Launch != nil && w.Launch.Exit != nil {
		reason = w.Launch.Exit.Reason
	}
	for _, line := range lastLines(w, shownErrorLines) {
		reason += "\n  | " + line
	}
	return apperr.Errorf("worker %q %w: %s", w.Name, ErrStart, reason).
		WithHint(`fix the cause, then run "wavedeck resume %s"; its brief is kept`, w.Name)
}
