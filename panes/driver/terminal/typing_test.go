package terminal

import (
	"testing"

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
