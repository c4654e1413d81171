package terminal

import (
	"errors"
	"os/exec"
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
