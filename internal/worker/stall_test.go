package worker

import (
	"testing"
	"time"
)

func TestStallCauses(t *testing.T) {
	now := time.Now()
	longAgo := now.Add(-2 * typingDeadline)
	for name, c := range map[string]struct {
		launch   Launch
		queuedAt time.Time // zero for no message
		want     StallCause
	}{
		"idle":                           {Launch{Activity: Idle}, time.Time{}, ""},
		"at work, with a message":        {Launch{Activity: Busy, Draft: true}, longAgo, ""},
		"about to be typed to":           {Launch{Activity: Idle}, now, ""},
		"never typed to":                 {Launch{Activity: Idle}, longAgo, StallUntyped},
		"a person is typing":             {Launch{Activity: Idle, Draft: true, Attended: true}, time.Time{}, ""},
		"a person's text blocks another": {Launch{Activity: Idle, Draft: true, Attended: true}, now, StallDraft},
		"a person left text behind":      {Launch{Activity: Idle, Draft: true}, time.Time{}, StallDraft},
		"an error":                       {Launch{Activity: InError}, time.Time{}, StallError},
		"an error, with a message":       {Launch{Activity: InError}, now, ""},
		"retrying, with a message":       {Launch{Activity: InError, Retrying: true}, now, StallError},
	} {
		w := &Facts{Live: true, SeenAt: now}
		w.Launch = &c.launch
		w.Rounds = []Round{{Message: Message{ID: 1}, OpenedAt: longAgo, StartedAt: longAgo}}
		if !c.queuedAt.IsZero() {
			w.Queue = []Message{{ID: 2, QueuedAt: c.queuedAt}}
		}
		var got StallCause
		if stall := w.Stall(); stall != nil {
			got = stall.Cause
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
