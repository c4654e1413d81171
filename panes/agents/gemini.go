package agents

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func gemini() *Profile {
	named := func(name string, p Permissions) mode {
		return mode{flags: []string{"--approval-mode", name}, Permissions: p}
	}
	asks := Permissions{StopsAtEdit: true}
	return &Profile{
		// An Enter that comes too soon after a paste is taken as a new line.
		Name: "gemini", program: "gemini", Settle: 300 * time.Millisecond, takesID: true,
		Interrupt: escapeKey(), Clear: ctrlC(),
		modes: map[string]mode{
			"":                  {Permissions: asks},
			"manual":            named("default", asks),
			"acceptEdits":       named("auto_edit", Permissions{}).withChecks(),
			"bypassPermissions": named("yolo", Permissions{Bypass: true}),
		},
		bypassFlags: []string{"--yolo", "-y", "yolo"},
		args:        geminiArgs, look: geminiLook, find: geminiFind, entries: geminiEntries, usage: geminiUsage,
	}
}

func geminiHome() string { return filepath.Join(configDir("GEMINI_CLI_HOME", ""), ".gemini") }

// geminiLook needs the prompt for Ready: the title says Ready at a dialog too.
func geminiLook(title string, rows []string) Reading {
	closed := lastRow(rows, func(row string) bool { return strings.HasPrefix(strings.TrimPrefix(row, " "), "╰") })
	rule := lastRow(rows, isRule)
	if strings.HasPrefix(title, "✋") || strings.HasPrefix(title, "◇") && closed >= 0 && closed == len(rows)-1 {
		opened := lastRow(rows, func(row string) bool { return strings.HasPrefix(strings.TrimPrefix(row, " "), "╭") })
		return Reading{State: Dialog, Detail: strings.TrimPrefix(firstWords(rows[opened+1:], 1), "? ")}
	}
	if strings.HasPrefix(title, "✦") || strings.HasPrefix(title, "⏲") {
		return Reading{State: Busy}
	}
	if !strings.HasPrefix(title, "◇") || rule < 0 || closed > rule {
		return Reading{}
	}
	// The mark is ">" or, in yolo mode, "*". "!" is the shell's prompt.
	mark := slices.IndexFunc(rows[rule:], func(row string) bool { return strings.HasPrefix(row, " > ") || strings.HasPrefix(row, " * ") })
	if mark < 0 || rule+mark == len(rows)-1 {
		return Reading{}
	}
	// Its very first frame is a prompt, even if a dialog is to follow. That one
	// has no branch under it, and nothing but warnings over it.
	first := slices.IndexFunc(rows, filled)
	spoken := slices.ContainsFunc(rows[:rule], begins(" > "))
	bare := first >= rule-1 || strings.HasPrefix(rows[first], "⚠") && !spoken
	if bare && !slices.ContainsFunc(rows[rule+mark+1:], has(" branch ")) {
		return Reading{}
	}
	r := Reading{State: Ready, Draft: !strings.HasPrefix(rows[rule+mark][3:], "  Type your message")}
	// A long answer can push every mark off the screen, but the banner goes first.
	r.Empty = !spoken && (bare || slices.ContainsFunc(rows[:rule], func(row string) bool {
		return strings.Contains(row, "▝▜▄") || strings.HasPrefix(row, "Tips for getting started")
	}))
	if why := lastMarked(rows[lastRow(rows[:rule], begins(" > "))+1:rule], "✕", "✦"); strings.HasPrefix(why, "[API Error") {
		r.State, r.Detail = Error, why
	}
	return r
}

func geminiFind(s Search) (Conversation, error) {
	if len(s.ID) < 8 {
		return Conversation{}, lost("gemini")
	}
	for _, path := range under(filepath.Join(geminiHome(), "tmp"), "*/chats/session-*-"+s.ID[:8]+".jsonl") {
		c := Conversation{ID: s.ID, Path: path}
		// The file is made at start-up, but cannot be resumed before a prompt.
		if entries, err := geminiEntries(c); err == nil && len(entries) > 0 {
			return c, nil
		}
	}
	return Conversation{}, lost("gemini")
}

func geminiEntries(c Conversation) ([]Entry, error) {
	type record struct {
		ID, Type  string
		Content   content
		ToolCalls []struct {
			Name   string
			Args   json.RawMessage
			Result []struct {
				FunctionResponse struct{ Response struct{ Output string } }
			}
		}
	}
	// A message is written again, under the same id, each time it grows.
	var messages []record
	index := map[string]int{}
	err := eachRecord(c.Path, `"type"`, func(r record) bool {
		if i, ok := index[r.ID]; ok {
			messages[i] = r
		} else {
			index[r.ID], messages = len(messages), append(messages, r)
		}
		return true
	})
	var t transcript
	for _, m := range messages {
		switch text := m.Content.text(); {
		case m.Type == "user" && !strings.HasPrefix(text, "<session_context>"):
			t.add("user", text)
		case m.Type == "gemini":
			t.add("assistant", text)
		}
		for _, call := range m.ToolCalls {
			t.call(call.Name, call.Args)
			for _, result := range call.Result {
				t.add("result", result.FunctionResponse.Response.Output)
			}
		}
	}
	return t, err
}

func geminiUsage(c Conversation) (total *Usage, err error) {
	type tokens struct{ Input, Output, Cached, Thoughts int64 }
	type record struct {
		ID     string
		Tokens *tokens
	}
	replies := map[string]*tokens{}
	err = eachRecord(c.Path, `"tokens":{`, func(r record) bool {
		if r.Tokens != nil {
			replies[r.ID] = r.Tokens
		}
		return true
	})
	for _, t := range replies {
		total = total.plus(t.Input, t.Cached, t.Output+t.Thoughts)
	}
	return total, err
}
