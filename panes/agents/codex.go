package agents

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

func codex() *Profile {
	sandboxed := Permissions{Sandboxed: true}
	const bypass = "--dangerously-bypass-approvals-and-sandbox"
	return &Profile{
		Name: "codex", Tested: "0.177.3", program: "codex", Settle: 50 * time.Millisecond, sendsStatus: true,
		Interrupt: escapeKey(), Clear: ctrlC(),
		modes: map[string]mode{
			"":                  {Permissions: sandboxed},
			"acceptEdits":       {flags: []string{"-s", "workspace-write", "-a", "on-request"}, Permissions: sandboxed},
			"dontAsk":           {flags: []string{"-s", "workspace-write", "-a", "never"}, Permissions: sandboxed},
			"auto":              {flags: []string{"--approve-for-me"}, Permissions: sandboxed},
			"bypassPermissions": {flags: []string{bypass}, Permissions: Permissions{Bypass: true}},
		},
		bypassFlags: []string{bypass, "--yolo", "danger-full-access"},
		args:        codexArgs, look: codexLook,
		find: codexFind, latest: codexLatest, entries: codexEntries, usage: codexUsage,
	}
}

func codexHome() string { return configDir("CODEX_HOME", ".codex") }

func codexArgs(l Launch, mode []string) (args, env []string, err error) {
	if l.Resume {
		args = []string{"resume", l.Session}
	}
	// A shared server would run every worker's commands in the first one's environment.
	args = option(append(args, "--no-daemon"), "--model", l.Model)
	if l.Trusted {
		checkout, _ := json.Marshal(cmp.Or(mainCheckout(l.Worktree), l.Worktree))
		args = append(args, "-c", "projects={"+string(checkout)+`={trust_level="trusted"}}`)
	}
	if l.Dispatch {
		args = append(args, codexServerArgs(l)...)
	}
	writable := []string{l.Reports}
	if l.Dir != "" {
		writable = append(writable, l.Worktree)
	}
	if len(mode) > 0 {
		args = append(args, mode...)
		for _, folder := range writable {
			args = append(args, "--add-dir", folder)
		}
		return args, nil, nil
	}
	// With no sandbox flag, --add-dir makes Codex exit in a repository that is not trusted yet. So the setting
	// writable_roots is passed instead. It replaces the user's own list, which must therefore be repeated.
	var config struct {
		Sandbox struct {
			Roots []string `toml:"writable_roots"`
		} `toml:"sandbox_workspace_write"`
	}
	if b, err := os.ReadFile(filepath.Join(codexHome(), "config.toml")); err == nil {
		_ = toml.Unmarshal(b, &config) // Codex says what is wrong with its own settings
	}
	roots, err := json.Marshal(append(config.Sandbox.Roots, writable...)) // a JSON list of strings is a TOML one
	return append(args, "-c", "sandbox_workspace_write.writable_roots="+string(roots)), nil, err
}

// codexServerArgs registers wavedeck's MCP server, since Codex's sandbox keeps its commands from dispatching. Codex gives a
// server only the variables that are named, and the workers that the server starts need them all.
func codexServerArgs(l Launch) (args []string) {
	names := []string{"WAVEDECK_HOME", "WAVEDECK_WORKER", "WAVEDECK_REPORTS", "WAVEDECK_BRIEF", "WAVEDECK_BIN", "WAVEDECK_RUN"}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	// A JSON text or list of texts is a TOML one.
	program, _ := json.Marshal(l.Bin)
	variables, _ := json.Marshal(slices.Compact(slices.Sorted(slices.Values(names))))
	for _, setting := range []string{
		"command=" + string(program), `args=["mcp"]`, "env_vars=" + string(variables),
		`default_tools_approval_mode="approve"`, "tool_timeout_sec=3600",
	} {
		args = append(args, "-c", "mcp_servers.wavedeck."+setting)
	}
	return args
}

// codexLook needs a title for Ready: Codex draws its prompt before its
// start-up dialogs, but sets no title until they are answered.
func codexLook(title string, rows []string) Reading {
	for i, row := range rows { // Codex animates braille dots over its prompt for a while after it starts
		rows[i] = strings.TrimRight(strings.Map(func(r rune) rune {
			if isBraille(r) {
				return ' '
			}
			return r
		}, row), " ")
	}
	mark := lastRow(rows, func(row string) bool { return strings.HasPrefix(row, "›") || strings.HasPrefix(row, "> ") })
	choice := mark >= 0 && isChoice(strings.TrimLeft(rows[mark], "›> "))
	foot := strings.ToLower(strings.TrimSpace(rows[len(rows)-1]))
	listsSessions := strings.Contains(foot, "? help · esc back") ||
		mark < 0 && strings.HasPrefix(rows[0], "  Command Center")
	switch {
	case listsSessions:
		return Reading{State: Dialog, Detail: sessionList}
	case strings.HasPrefix(foot, "enter ") || strings.HasPrefix(foot, "press enter "):
		return Reading{State: Dialog, Detail: codexQuestion(title, rows[:max(mark, 0)])}
	case strings.HasPrefix(title, "[") && strings.Contains(title, "] Action Required"):
		return Reading{State: Dialog}
	case spins(title):
		return Reading{State: Busy}
	case title == "" || mark < 0 || choice:
		return Reading{}
	}
	if !isCodexFooter(rows[mark+1:]) {
		return Reading{}
	}
	if above := lastRow(rows[:mark], filled); above >= 0 && codexTimer().MatchString(rows[above]) {
		return Reading{State: Busy}
	}
	r := Reading{State: Ready, Draft: rows[mark] != "› Ask Codex to do anything"}
	if why := lastMarked(rows[:mark], "■", "›•"); why != "" && !strings.HasPrefix(why, "Conversation interrupted") {
		r.State, r.Detail = Error, why
	}
	return r
}

// isCodexFooter checks the rows under the prompt's mark: the rest of the box, one blank row, and a short footer. A tall
// box pushes the footer off the screen.
func isCodexFooter(rows []string) bool {
	const tallBox = 12
	if slices.ContainsFunc(rows, func(row string) bool { return row != "" && row[0] != ' ' }) {
		return false
	}
	gap := lastRow(rows, blank)
	return len(rows) > tallBox || gap >= 0 && len(rows)-gap <= 4 && strings.ContainsAny(strings.Join(rows[gap:], ""), "·?%")
}

var codexTimer = text.Pattern(`^[•◦] .*\(\d[\dhms ]* • esc to interrupt\)`)

func isChoice(s string) bool { return len(s) > 2 && s[0] >= '1' && s[0] <= '9' && s[1] == '.' }

// codexQuestion picks a dialog's heading from the rows above its choices.
func codexQuestion(title string, rows []string) string {
	if title == "" { // at start-up the dialog has the whole screen
		return firstWords(rows, 2)
	}
	ask := lastRow(rows, begins("  Would you like to "))
	if ask < 0 {
		return ""
	}
	if command := slices.IndexFunc(rows[ask:], begins("  $ ")); command >= 0 {
		return rows[ask] + rows[ask+command]
	}
	return rows[ask]
}

func codexFind(s Search) (Conversation, error) {
	if s.ID == "" {
		return codexLatest(s)
	}
	for _, path := range codexTranscripts(s, s.ID) {
		if saved(path) {
			return Conversation{ID: s.ID, Path: path}, nil
		}
	}
	return Conversation{}, lost("codex")
}

// codexTranscripts lists the transcripts of one conversation, or of all if id is empty.
func codexTranscripts(s Search, id string) []string {
	return s.files("CODEX_HOME", ".codex", "sessions/*/*/*/rollout-*"+id+".jsonl")
}

// codexLatest looks only at conversations that began in a terminal, in the worktree, since the launch.
// Codex's own subagents write transcripts too, and it may record a folder with its links resolved.
func codexLatest(s Search) (Conversation, error) {
	type record struct {
		Payload struct {
			ID, Cwd   string
			Timestamp time.Time
			Source    string // an object for a subagent, which therefore does not decode
		}
	}
	for _, path := range writtenSince(codexTranscripts(s, ""), s.Since) {
		var first record
		if err := eachRecord(path, `"session_meta"`, func(r record) bool { first = r; return false }); err != nil {
			continue
		}
		meta := first.Payload
		sinceLaunch := !meta.Timestamp.Before(s.Since.Truncate(time.Millisecond))
		if meta.Source == "cli" && sinceLaunch && ledger.SameFolder(meta.Cwd, s.Worktree) {
			return Conversation{ID: meta.ID, Path: path}, nil
		}
	}
	return Conversation{}, lost("codex")
}

func codexEntries(c Conversation) ([]Entry, error) {
	type record struct {
		Type    string
		Payload struct {
			Type, Role, Name, Input, Arguments string
			Content, Output                    content
		}
	}
	var t transcript
	err := eachRecord(c.Path, `"response_item"`, func(r record) bool {
		switch p := r.Payload; {
		case r.Type != "response_item":
		case p.Role == "user" || p.Role == "assistant":
			// Codex files the context that it adds as the user's words.
			text := p.Content.text()
			isContext := strings.HasPrefix(text, "<environment_context>") ||
				strings.HasPrefix(text, "# AGENTS.md instructions")
			if !isContext {
				t.add(p.Role, text)
			}
		case strings.HasSuffix(p.Type, "_call"):
			t.call(p.Name, []byte(p.Input+p.Arguments))
		case strings.HasSuffix(p.Type, "_call_output"):
			t.add("result", p.Output.text())
		}
		return true
	})
	return t, err
}

func codexUsage(c Conversation) (total *Usage, err error) {
	type record struct {
		Payload struct {
			Info struct {
				Total *struct {
					Input  int64 `json:"input_tokens"`
					Cached int64 `json:"cached_input_tokens"`
					Output int64 `json:"output_tokens"`
				} `json:"total_token_usage"`
			}
		}
	}
	err = eachRecord(c.Path, `"token_count"`, func(r record) bool {
		if t := r.Payload.Info.Total; t != nil {
			total = &Usage{Input: t.Input, Cached: t.Cached, Output: t.Output}
		}
		return true
	})
	return total, err
}
