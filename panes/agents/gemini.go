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
		Name: "gemini", Tested: "0.72.0", program: "gemini", Settle: 300 * time.Millisecond, takesID: true,
		Interrupt: escapeKey(), Clear: ctrlC(),
		modes: map[string]mode{
			"":                  {Permissions: asks},
			"manual":            named("default", asks),
			"acceptEdits":       named("auto_edit", Permissions{}).withChecks(),
			"bypassPermissions": named("yolo", Permissions{Bypass: true}),
		},
		dropsUnanswered: true,
		bypassFlags:     []string{"--yolo", "-y", "yolo"},
		args:            geminiArgs, look: geminiLook, typed: geminiTyped,
		find: geminiFind, latest: geminiLatest, entries: geminiEntries, usage: geminiUsage,
	}
}

func geminiHome() string { return filepath.Join(configDir("GEMINI_CLI_HOME", ""), ".gemini") }

// geminiLook needs the prompt box for Ready, because the title says Ready at a dialog too.
// It needs no title at all, because the user can turn that off.
func geminiLook(title string, rows []string) Reading {
	edge := func(corner string) int {
		return lastRow(rows, func(row string) bool { return strings.HasPrefix(strings.TrimPrefix(row, " "), corner) })
	}
	opened, closed, rule := edge("╭"), edge("╰"), lastRow(rows, isRule)
	titleWorks := strings.HasPrefix(title, "✦") || strings.HasPrefix(title, "⏲")
	// A dialog replaces the prompt box. The one for a usage limit leaves the title at Working.
	endsInBox := closed == len(rows)-1
	offersChoice := slices.ContainsFunc(rows[opened+1:], has("● 1. ")) ||
		slices.ContainsFunc(rows[opened+1:], has(" 2. "))
	switch {
	case strings.HasPrefix(title, "✋"), endsInBox && (offersChoice || !titleWorks):
		return Reading{State: Dialog, Detail: geminiQuestion(rows[opened+1:])}
	case titleWorks:
		return Reading{State: Busy}
	case rule < 0 || closed > rule:
		return Reading{}
	case !strings.HasPrefix(title, "◇") && slices.ContainsFunc(rows[max(0, rule-2):rule], isGeminiTimer):
		return Reading{State: Busy}
	}
	return geminiPrompt(rows[:rule], rows[rule:])
}

// isGeminiTimer matches the row over the prompt box while a turn runs.
func isGeminiTimer(row string) bool {
	return spins(row) || strings.Contains(row, "(esc to cancel, ") && !strings.HasPrefix(row, "  ")
}

func geminiQuestion(box []string) string {
	question := strings.TrimPrefix(firstWords(box, 1), "? ")
	if resets := slices.IndexFunc(box, has("Access resets at ")); resets >= 0 {
		question += " " + firstWords(box[resets:], 1)
	}
	return question
}

// geminiPrompt reads the prompt box at the foot of the screen, and the conversation above it.
func geminiPrompt(above, foot []string) Reading {
	// The mark is ">" or, in yolo mode, "*". "!" is the shell's prompt.
	mark := slices.IndexFunc(foot, func(row string) bool {
		return strings.HasPrefix(row, " > ") || strings.HasPrefix(row, " * ")
	})
	if mark < 0 || mark == len(foot)-1 {
		return Reading{}
	}
	// The very first frame is a prompt, even if a dialog is to follow.
	// That frame has no branch under it, and nothing but warnings over it.
	first := slices.IndexFunc(above, filled)
	lastMessage := lastRow(above, begins(" > "))
	nothingAbove := first < 0 || first == len(above)-1 || strings.HasPrefix(above[first], "⚠") && lastMessage < 0
	if nothingAbove && !slices.ContainsFunc(foot[mark+1:], has(" branch ")) {
		return Reading{}
	}
	r := Reading{State: Ready, Draft: !strings.HasPrefix(foot[mark][3:], "  Type your message")}
	// A long answer can push every message off the screen, but the banner goes first.
	hasBanner := slices.ContainsFunc(above, has("▝▜▄")) ||
		slices.ContainsFunc(above, begins("Tips for getting started"))
	r.Empty = lastMessage < 0 && (nothingAbove || hasBanner)
	if notice := lastMarked(above[lastMessage+1:], "✕", "✦"); strings.HasPrefix(notice, "[API Error") {
		r.State, r.Detail = Error, notice
	}
	return r
}

// geminiResumable reports whether the conversation has had a prompt. Its file can exist before that.
func geminiResumable(c Conversation) bool {
	entries, err := geminiEntries(c)
	return err == nil && len(entries) > 0
}

func geminiFind(s Search) (Conversation, error) {
	if len(s.ID) < 8 {
		return Conversation{}, lost("gemini")
	}
	for _, path := range s.files("GEMINI_CLI_HOME", "", ".gemini/tmp/*/chats/session-*-"+s.ID[:8]+".jsonl") {
		if c := (Conversation{ID: s.ID, Path: path}); geminiResumable(c) {
			return c, nil
		}
	}
	return Conversation{}, lost("gemini")
}

func geminiLatest(s Search) (Conversation, error) {
	type header struct{ SessionID, Kind string }
	for _, path := range writtenSince(under(filepath.Dir(s.Path), "session-*.jsonl"), s.Since) {
		var first header
		err := eachRecord(path, `"sessionId"`, func(h header) bool { first = h; return false })
		c := Conversation{ID: first.SessionID, Path: path}
		if err == nil && first.Kind == "main" && geminiResumable(c) {
			return c, nil
		}
	}
	return s.Conversation, nil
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
