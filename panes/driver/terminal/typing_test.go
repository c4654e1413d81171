package terminal

import (
	"errors"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/driver"
	"github.com/wavedeck/wavedeck/panes/pane"
	"github.com/wavedeck/wavedeck/panes/screen"
)

func TestATurnTooShortToBeReportedStillCounts(t *testing.T) {
	at := func(state screen.State, kind string) view {
		return view{signals: screen.Signals{Status: screen.Status{Seen: true, State: state, Kind: kind}}}
	}
	idle, failed := at(screen.Idle, ""), at(screen.Error, "")
	for _, c := range []struct {
		from, to view
		want     bool
	}{
		{idle, at(screen.Blocked, "permission"), true},
		{idle, at(screen.Done, ""), true},
		{idle, failed, true},
		{idle, at(screen.Blocked, ""), false}, // a dialog of the agent's own
		{failed, idle, false},                 // Codex, once text is in its box
		{failed, failed, false},
	} {
		if got := c.to.skippedBusy(c.from); got != c.want {
			t.Errorf("%+v to %+v: %v", c.from.signals.Status, c.to.signals.Status, got)
		}
	}
}

func TestASlowStartIsAStallOnlyOnceTheScreenShowsSomething(t *testing.T) {
	for _, c := range []struct {
		draws  string
		silent time.Duration
		want   worker.Activity
	}{
		{"", 40 * time.Second, worker.Launching},
		{"\x1b[?1049h\n\n", 40 * time.Second, worker.Launching},
		{"", 2 * time.Minute, worker.UnknownScreen},
		{"Log in:\n\n", 10 * time.Second, worker.UnknownScreen},
	} {
		dir := t.TempDir()
		p, err := pane.Open(pane.Address{Socket: dir + "/sock", Log: dir + "/log"})
		if err != nil {
			t.Fatal(err)
		}
		defer p.Close()
		profile, err := agents.Lookup("opencode", nil)
		if err := errors.Join(err, p.Start(exec.Command("printf", "%s", c.draws)), p.Wait()); err != nil {
			t.Fatal(err)
		}
		d := &Driver{pane: p, profile: profile}
		d.Begin(nil, &driver.Alarm{})
		d.look()
		d.stateAt, d.outputAt = time.Now().Add(-c.silent), time.Now().Add(-c.silent)
		if got := d.status().Activity; got != c.want {
			t.Errorf("%v after %q, the agent is %s, want %s", c.silent, c.draws, got, c.want)
		}
	}
}

// An outcome is a message that keeps how its delivery ended.
type outcome struct {
	driver.Message
	beganTurn bool
}

func (*outcome) Submit() error                 { return nil }
func (*outcome) Progress() (bool, bool, error) { return true, false, nil }

func (o *outcome) Finish(beganTurn bool, _ driver.Status) error {
	o.beganTurn = beganTurn
	return nil
}

func TestATurnThatLeavesClaudesStatusAsItWasIsSeenInItsBox(t *testing.T) {
	const draws = `draw() { printf '\033[2J\033[H\033]7501;state=done\007%s\n❯ %s\n%s\n  %s' "$0" "$1" "$0" "$2"; }
		draw "$1" before; read -r line; draw "$2" after; read -r line`
	for name, c := range map[string]struct {
		before, after string
		want          bool
	}{
		"taken":            {"Go on", "", true},
		"still there":      {"Go on", "Go on", false},
		"never seen there": {"", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			p, err := pane.Open(pane.Address{Socket: dir + "/sock", Log: dir + "/log"})
			if err != nil {
				t.Fatal(err)
			}
			defer p.Close()
			profile, err := agents.Lookup("claude", nil)
			if err := errors.Join(err, p.Start(exec.Command("sh", "-c", draws, strings.Repeat("─", 60), c.before, c.after))); err != nil {
				t.Fatal(err)
			}
			d, message := &Driver{pane: p, profile: profile}, &outcome{}
			d.Begin(nil, &driver.Alarm{})
			awaitFooter := func(word string) {
				for d.lastLine() != word {
					<-p.Changed()
				}
				d.look()
			}
			awaitFooter("before")
			d.afterTurn, d.paste = true, &pendingPaste{message: message}
			if err := d.enter(t.Context(), true); err != nil {
				t.Fatal(err)
			}
			awaitFooter("after")
			d.paste.enteredAt = time.Now().Add(-enterGap)
			if err := d.confirmPaste(t.Context()); err != nil || message.beganTurn != c.want {
				t.Errorf("a turn was seen: %t, %v", message.beganTurn, err)
			}
		})
	}
}
