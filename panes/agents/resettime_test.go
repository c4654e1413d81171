package agents

import (
	"testing"
	"time"
	_ "time/tzdata" // so that the test needs no zone files
)

func TestResetTime(t *testing.T) {
	now := time.Date(2026, 12, 26, 11, 33, 20, 0, time.UTC)
	for message, want := range map[string]string{
		"You've hit your 5-hour limit · resets 1:33pm (UTC)":    "2026-12-26 13:33:00",
		"resets 3pm (Europe/Paris)":                             "2026-12-26 14:00:00",
		"resets 2am":                                            "2026-12-27 02:00:00",
		"resets 11:33am":                                        "2026-12-26 11:33:00",
		"resets Dec 28, 3pm (UTC)":                              "2026-12-28 15:00:00",
		"resets Jan 2 at 12:30am":                               "2027-01-02 00:30:00",
		"purchase more credits or try again at 1:33\nPM.":       "2026-12-26 13:33:00",
		"try again at Jan 3rd, 2027 9:05 AM.":                   "2027-01-03 09:05:00",
		"Access resets at 1:33\u202fPM UTC.":                    "2026-12-26 13:33:00",
		"retrying in 1h 59m attempt #1]":                        "2026-12-26 13:32:20",
		"retrying in ~2 days attempt #1]":                       "2026-12-28 11:33:20",
		"You have hit your usage limit. Try again in ~53 min.":  "2026-12-26 12:26:20",
		"API Error: 400 the request at 1:33pm was not accepted": "",
		"resets 13:99pm":                                        "",
		"try again in a while":                                  "",
	} {
		got := ""
		if at := resetTime(message, now); !at.IsZero() {
			got = at.UTC().Format(time.DateTime)
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", message, got, want)
		}
	}
}
