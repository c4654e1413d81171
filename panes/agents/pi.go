package agents

import (
	"path/filepath"
	"strings"
	"time"
)

func pi() *Profile {
	// pi never asks, which someone who names a mode should be told.
	open := mode{Permissions: Permissions{Bypass: true}}
	return &Profile{
		Name: "pi", program: "pi", Settle: 50 * time.Millisecond, takesID: true,
		Interrupt: escapeKey(), Clear: ctrlC(),
		modes: map[string]mode{"": {}, "acceptEdits": open, "dontAsk": open, "auto": open, "bypassPermissions": open},
		args: func(l Launch, _ []string) (args, env []string, err error) {
			return option([]string{"--session", piFile(l.Private, l.Session)}, "--model", l.Model), nil, nil
		},
		find: func(s Search) (Conversation, error) { return atPath("pi", s.ID, piFile(s.Private, s.ID)) },
		look: piLook, entries: piEntries, usage: piUsage,
	}
}

func piFile(private, id string) string { return filepath.Join(private, "pi-"+id+".jsonl") }

func piLook(title string, rows []string) Reading {
	top, bottom, ok := ruledBox(rows, 4)
	if !ok || !strings.HasPrefix(title, "π") || len(rows)-bottom < 3 {
		return Reading{}
	}
	box := rows[top+1 : bottom]
	if len(box) > 1 && box[0] == "" { // a selector sits between the same rules, after a blank row
		return Reading{State: Dialog, Detail: firstWords(box, 1)}
	}
	r := Reading{State: Ready, Draft: box[0] != ""}
	end := lastRow(rows[:top], filled)
	if end < 0 {
		return r
	}
	last := rows[lastRow(rows[:end], blank)+1 : end+1]
	switch {
	case spins(last[0]):
		return Reading{State: Busy}
	case strings.HasPrefix(last[0], " Steering: ") || strings.HasPrefix(last[0], " Follow-up: "):
		return Reading{State: Busy}
	case isAPIError(last[0]):
		r.State, r.Detail = Error, strings.Join(last, "")
	}
	return r
}

func isAPIError(row string) bool {
	rest, ok := strings.CutPrefix(row, " Error: ")
	status := len(rest) > 3 && (rest[0] == '4' || rest[0] == '5') && rest[3] == ' '
	return ok && (status || strings.HasPrefix(rest, "Retry failed") || strings.HasPrefix(rest, "No API key") || rest == "Connection error.")
}

func piEntries(c Conversation) ([]Entry, error) {
	type record struct {
		Message struct {
			Role    string
			Content content
		}
	}
	var t transcript
	err := eachRecord(c.Path, `"message"`, func(r record) bool {
		switch m := r.Message; m.Role {
		case "user", "assistant":
			t.blocks(m.Role, m.Content)
		case "toolResult":
			t.add("result", m.Content.text())
		}
		return true
	})
	return t, err
}

func piUsage(c Conversation) (total *Usage, err error) {
	type record struct {
		Message struct {
			Usage *struct{ Input, Output, CacheRead, CacheWrite int64 }
		}
	}
	err = eachRecord(c.Path, `"usage":{`, func(r record) bool {
		if u := r.Message.Usage; u != nil {
			total = total.plus(u.Input+u.CacheRead+u.CacheWrite, u.CacheRead, u.Output)
		}
		return true
	})
	return total, err
}
