package host

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/driver"
	"github.com/wavedeck/wavedeck/panes/pane"
)

// fakeAgent is a driver that does nothing by itself. A test sets its status, and takes a message through its steps.
type fakeAgent struct {
	driver.Agent
	status     driver.Status
	onLook     func()
	message    driver.Message
	typed      []string
	interrupts int
}

func (a *fakeAgent) Begin(driver.Host, *driver.Alarm) {}
func (a *fakeAgent) Changed() <-chan struct{}         { return nil }
func (a *fakeAgent) Interrupt(context.Context) error  { a.interrupts++; return nil }

func (a *fakeAgent) RestartIfOutdated(*ledger.Worker, func(string, string) error) error { return nil }

func (a *fakeAgent) Look(context.Context) (driver.Status, error) {
	if a.onLook != nil {
		a.onLook()
	}
	return a.status, nil
}

func (a *fakeAgent) Send(_ context.Context, m driver.Message) error {
	text, err := m.Take(a.status)
	if text != "" {
		a.message, a.typed = m, append(a.typed, text)
	}
	return err
}

// idle has been at its prompt for long enough to be reminded.
var (
	idle = driver.Status{Activity: worker.Idle, AtPrompt: true, TurnIsOver: true}
	busy = driver.Status{Activity: worker.Busy}
)

// A rig is a host with a real record and repository, whose worker has "the brief" in its queue.
type rig struct {
	*testing.T
	*rounds
	fake *fakeAgent
}

func newRig(t *testing.T) rig {
	r := rig{T: t, fake: &fakeAgent{status: idle}}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	checkout := t.TempDir()
	git := func(args ...string) string {
		out, err := exec.Command("git", append([]string{"-C", checkout, "-c", "user.name=T", "-c", "user.email=t@example.com"}, args...)...).Output()
		r.must(err)
		return strings.TrimSpace(string(out))
	}
	git("init", "-qb", "main")
	git("commit", "-qm", "Begin", "--allow-empty")
	l, err := ledger.Open(t.TempDir(), checkout+"/.git", checkout)
	r.must(err)
	r.must(l.Init())
	spec := worker.Spec{FixedKeys: worker.FixedKeys{Base: "main"}, BaseBranch: "main", TaskKeys: worker.TaskKeys{Output: 1024}}
	dir, err := l.CreateWorker(1, "w", "", spec, "the brief")
	r.must(err)
	git("worktree", "add", "-qb", "w", dir.Worktree())
	h := &host{dir: dir, signalCtx: t.Context(), launch: *NewLaunch()}
	r.must(os.MkdirAll(filepath.Dir(Address(dir).Log), 0o700))
	h.pane, err = pane.Open(Address(dir))
	r.must(err)
	t.Cleanup(func() { r.must(h.pane.Close()) })
	_, err = h.prepare(worker.Launching, func(e ledger.Edit) error {
		e.Branch, e.Fork = "w", git("rev-parse", "HEAD")
		return nil
	})
	r.must(err)
	r.rounds = newRounds(h, r.fake, identify(os.Getpid()))
	return r
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// sees has the host take one step with the agent in the given status.
func (r rig) sees(status driver.Status) *ledger.Worker {
	r.Helper()
	r.fake.status, r.worker = status, nil
	r.must(r.step(r.Context()))
	return r.dir.Load()
}

// delivers takes the next text from the prompt to the start of its turn.
func (r rig) delivers() {
	r.Helper()
	r.sees(idle)
	r.must(r.fake.message.Submit())
	r.must(r.fake.message.Finish(true, busy))
}

func (r rig) enqueue(text string, interrupt bool) {
	r.Helper()
	_, err := r.dir.Update(r.Context(), func(e ledger.Edit) error {
		m, err := e.Enqueue(worker.MessageSend, text, worker.Effects{})
		if interrupt {
			e.InterruptFor(m)
		}
		return err
	})
	r.must(err)
}

func (r rig) report() {
	r.Helper()
	_, err := ledger.PublishReport(r.dir.ReportsDir(), worker.ReportFields{Status: worker.StatusDone}, nil)
	r.must(err)
}

func (r rig) hasTyped(want ...string) {
	r.Helper()
	if !slices.Equal(r.fake.typed, want) {
		r.Fatalf("the agent was given %q, want %q", r.fake.typed, want)
	}
}

func TestNothingIsTypedUntilTheAgentIsAtItsPrompt(t *testing.T) {
	r := newRig(t)
	for _, activity := range []worker.Activity{worker.Launching, worker.AtDialog, worker.Busy, worker.UnknownScreen, worker.Idle} {
		if w := r.sees(driver.Status{Activity: activity}); len(w.Queue) != 1 || w.Launch.Activity != activity {
			t.Fatalf("while %s, the record has %s and %d messages", activity, w.Launch.Activity, len(w.Queue))
		}
	}
	r.hasTyped()
	r.sees(idle)
	r.hasTyped("the brief")
}

func TestAMessageIsRecordedAsTypedThenOpenedThenStarted(t *testing.T) {
	r := newRig(t)
	r.delivers()
	r.enqueue("more", false)
	round := r.sees(idle).Current()
	if round.TypedAt.IsZero() || !round.OpenedAt.IsZero() {
		t.Fatalf("once it is taken, the round is %+v", round)
	}
	r.report() // late, from the first round
	m := r.fake.message
	if maySeeTurn, hasReported, err := m.Progress(); maySeeTurn || hasReported || err != nil || r.dir.Load().Final() != nil {
		t.Fatalf("a turn or a report counts before the round is open: %v, %v, %v", maySeeTurn, hasReported, err)
	}
	r.must(m.Submit())
	if w := r.dir.Load(); w.Final() != nil || len(w.FinalsOf(1)) != 1 || !w.Current().StartedAt.IsZero() {
		t.Fatalf("once it is open, the reports are %+v, and the round is %+v", w.Reports, w.Current())
	}
	r.report()
	if _, hasReported, err := m.Progress(); !hasReported {
		t.Fatalf("the new report does not prove a turn: %v", err)
	}
	r.must(m.Finish(true, busy))
	if w := r.dir.Load(); w.Current().StartedAt.IsZero() || w.Launch.Activity != worker.Busy {
		t.Fatalf("the round is %+v, and the agent %s", w.Current(), w.Launch.Activity)
	}
}

func TestAMessageThatBeginsNoTurnIsNotTypedAgain(t *testing.T) {
	r := newRig(t)
	r.enqueue("more", false)
	r.sees(idle)
	r.sees(idle)
	r.hasTyped("the brief") // the next waits for this one
	r.must(r.fake.message.Submit())
	r.must(r.fake.message.Finish(false, idle))
	if w := r.sees(driver.Status{Activity: worker.Idle}); !w.Current().Unconfirmed {
		t.Fatalf("the round is %+v", w.Current())
	}
	if round := r.sees(driver.Status{Activity: worker.Busy, Turns: 1}).Current(); round.Unconfirmed || round.StartedAt.IsZero() {
		t.Fatalf("after a late turn, the round is %+v", round)
	}
	r.sees(idle)
	r.hasTyped("the brief", "more")
}

func TestAStoppedOrDeadAgentIsGivenNothing(t *testing.T) {
	r := newRig(t)
	alive := r.process
	r.process = worker.Process{}
	r.sees(idle)
	r.process = alive
	_, err := r.dir.Update(t.Context(), func(e ledger.Edit) error { e.StoppedAt = time.Now(); return nil })
	r.must(err)
	r.sees(idle)
	r.hasTyped()
}

func TestAnAgentThatOwesAReportIsRemindedOnceAndIsThenSilent(t *testing.T) {
	r := newRig(t)
	r.delivers()
	waiting := idle
	waiting.MayGoOnUntil = time.Now().Add(time.Hour)
	r.sees(waiting)
	r.hasTyped("the brief")
	r.delivers()
	if w := r.sees(idle); len(w.Rounds) != 1 || w.Current().SilentAt.IsZero() {
		t.Errorf("the rounds are %+v", w.Rounds)
	}
	r.hasTyped("the brief", briefs.Reminder(false, r.dir.Ledger.BinPath()))
}

func TestOnlyAMessageThatAsksForItInterrupts(t *testing.T) {
	for interrupt, want := range map[bool]int{false: 0, true: 1} {
		r := newRig(t)
		r.delivers()
		r.enqueue("stop that", interrupt)
		r.sees(busy)
		r.hasTyped("the brief")
		if r.fake.interrupts != want {
			t.Errorf("%d interruptions, want %d", r.fake.interrupts, want)
		}
	}
}

func TestAPersonWhoSubmitsTheHostsMessageOpensItsRound(t *testing.T) {
	r := newRig(t)
	r.sees(idle)
	openRound := r.PersonSubmits()
	if w := r.dir.Load(); openRound != nil || len(w.Rounds) != 1 || w.Current().OpenedAt.IsZero() {
		t.Errorf("the rounds are %+v", w.Rounds)
	}
}

func TestAReportStandsAgainAfterAQuestionThatChangesNothing(t *testing.T) {
	r := newRig(t)
	r.delivers()
	r.report()
	r.must(r.PersonSubmits()())
	if r.sees(busy).Final() != nil {
		t.Fatal("the report stands during the person's turn")
	}
	r.fake.onLook = func() { r.PersonSubmits() }
	if r.sees(driver.Status{Activity: worker.Idle, TurnIsOver: true}).Final() != nil {
		t.Fatal("the report stands, although a second line came during the look")
	}
	r.fake.onLook = nil
	if w := r.sees(idle); w.Final() == nil || len(w.Rounds) != 1 {
		t.Errorf("the report does not stand, and the rounds are %+v", w.Rounds)
	}
}

// Senders, a person and the host's loop run at once, as they do in a real host.
func TestEachMessageOfManySendersArrivesOnce(t *testing.T) {
	r := newRig(t)
	want := []string{"the brief", "a", "b", "c", "d", "e"}
	ctx, finished := context.WithCancel(t.Context())
	r.fake.status.MayGoOnUntil = time.Now().Add(time.Hour)
	r.fake.onLook = func() {
		if m := r.fake.message; m != nil {
			r.fake.message = nil
			if err := errors.Join(m.Submit(), m.Finish(true, busy)); err != nil {
				t.Error(err)
			}
		}
		if len(r.fake.typed) == len(want) {
			finished()
		}
		r.alarm.WakeIn(time.Millisecond)
	}
	var others sync.WaitGroup
	for _, text := range want[1:] {
		others.Go(func() { r.enqueue(text, false); r.Wake() })
		others.Go(func() { r.PersonSubmits() })
	}
	r.drive(ctx)
	others.Wait()
	slices.Sort(r.fake.typed)
	slices.Sort(want)
	r.hasTyped(want...)
	for _, round := range r.dir.Load().Rounds {
		if round.OpenedAt.Before(round.TypedAt) || round.StartedAt.Before(round.OpenedAt) {
			t.Errorf("a round is %+v", round)
		}
	}
}
