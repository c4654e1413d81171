package agents

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func claude() *Profile {
	named := func(name string, p Permissions) mode {
		return mode{flags: []string{"--permission-mode", name}, Permissions: p}
	}
	asks := Permissions{StopsAtEdit: true}
	return &Profile{
		Name: "claude", program: "claude", Settle: 50 * time.Millisecond, takesID: true, sendsStatus: true,
		Interrupt: escapeKey(), Clear: ctrlC(),
		modes: map[string]mode{
			"":                  {Permissions: asks},
			"manual":            named("manual", asks),
			"plan":              named("plan", Permissions{CannotEdit: true}),
			"acceptEdits":       named("acceptEdits", Permissions{}).withChecks(),
			"dontAsk":           named("dontAsk", Permissions{CannotEdit: true}),
			"auto":              named("auto", Permissions{}).withChecks(),
			"bypassPermissions": named("bypassPermissions", Permissions{Bypass: true}),
		},
		bypassFlags: []string{"--dangerously-skip-permissions", "bypassPermissions"},
		args:        claudeArgs, look: claudeLook, find: claudeFind, entries: claudeEntries, usage: claudeUsage,
	}
}

func claudeArgs(l Launch, mode []string) (args, env []string, err error) {
	// First, because the flag takes every word up to the next flag.
	args = []string{"--allowedTools"}
	for _, prefix := range l.granted() {
		args = append(args, "Bash("+prefix+":*)")
	}
	// This matters only to a user who has turned Claude Code's sandbox on.
	reports, err := json.Marshal(l.Reports)
	args = append(args, "--settings", fmt.Sprintf(`{"sandbox":{"filesystem":{"allowWrite":[%s]}}}`, reports))
	args = option(append(args, mode...), "--model", l.Model)
	return option(args, l.sessionFlag("--session-id", "--resume"), l.Session), nil, err
}

// claudeLook needs the prompt box for Ready, since the title is the same at
// the prompt and at a dialog.
func claudeLook(title string, rows []string) Reading {
	top, bottom, boxed := ruledBox(rows, 6)
	boxed = boxed && strings.HasPrefix(rows[top+1], "❯")
	// A menu such as /model has this edge, and reports no status.
	rule, menu := lastRow(rows, isRule), lastRow(rows, begins("▔▔▔"))
	foot := strings.ToLower(rows[len(rows)-1])
	switch {
	case menu > rule, !boxed && (strings.Contains(foot, "esc to cancel") || strings.Contains(foot, "esc to exit")):
		return Reading{State: Dialog, Detail: firstWords(rows[max(rule, menu)+1:], 3)}
	case strings.ContainsAny(firstRune(title), "◐◑◒◓") || spins(title):
		return Reading{State: Busy}
	case !boxed || !strings.HasPrefix(title, "✳") || bottom == len(rows)-1:
		return Reading{}
	case slices.ContainsFunc(rows[bottom:], has("esc to interrupt")): // the title stops spinning before a dialog opens
		return Reading{State: Busy}
	}
	typed := strings.TrimSpace(strings.TrimPrefix(rows[top+1], "❯"))
	r := Reading{State: Ready, Draft: bottom > top+2 || typed != "" && !strings.HasPrefix(typed, `Try "`)}
	if why := lastMarked(rows[:top], "∷", "❯●"); strings.HasPrefix(why, "API Error") {
		r.State, r.Detail = Error, why
	}
	return r
}

type claudeRecord struct {
	Type        string
	IsSidechain bool
	IsMeta      bool
	Message     struct{ Content content }
}

func claudeFind(s Search) (Conversation, error) {
	// The folder is named for the worktree by a rule that has changed before.
	for _, path := range under(filepath.Join(configDir("CLAUDE_CONFIG_DIR", ".claude"), "projects"), "*/"+s.ID+".jsonl") {
		// A file that holds only settings is refused by --resume.
		prompted := false
		err := eachRecord(path, `"user"`, func(r claudeRecord) bool {
			prompted = r.Type == "user"
			return !prompted
		})
		if err != nil {
			return Conversation{}, err
		}
		if prompted {
			return Conversation{ID: s.ID, Path: path}, nil
		}
	}
	return Conversation{}, lost("claude")
}

func claudeEntries(c Conversation) ([]Entry, error) {
	var t transcript
	err := eachRecord(c.Path, `"message"`, func(r claudeRecord) bool {
		if (r.Type == "user" || r.Type == "assistant") && !r.IsSidechain && !r.IsMeta {
			t.blocks(r.Type, r.Message.Content)
		}
		return true
	})
	return t, err
}

func claudeUsage(c Conversation) (total *Usage, err error) {
	type tokens struct {
		Input   int64 `json:"input_tokens"`
		Written int64 `json:"cache_creation_input_tokens"`
		Read    int64 `json:"cache_read_input_tokens"`
		Output  int64 `json:"output_tokens"`
	}
	type record struct {
		Type    string
		Message struct {
			ID    string
			Usage tokens
		}
	}
	// Each block of a reply is a record that repeats the reply's usage so far.
	replies := map[string]tokens{}
	err = eachRecord(c.Path, `"usage":{`, func(r record) bool {
		if r.Type == "assistant" {
			replies[r.Message.ID] = r.Message.Usage
		}
		return true
	})
	for _, t := range replies {
		total = total.plus(t.Input+t.Written+t.Read, t.Read, t.Output)
	}
	return total, err
}
