package agents

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/wavedeck/wavedeck/worktree"
)

func claude() *Profile {
	named := func(name string, p Permissions) mode {
		return mode{flags: []string{"--permission-mode", name}, Permissions: p}
	}
	asks := Permissions{StopsAtEdit: true}
	return &Profile{
		Name: "claude", Tested: "2.1.358", program: "claude", Settle: 50 * time.Millisecond, takesID: true, sendsStatus: true,
		Interrupt: escapeKey(), Clear: ctrlC(), idleTitle: claudeIdleMark, SkipsShortTurns: true,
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
		args:        claudeArgs, look: claudeLook, inBackground: claudeWaitsInBackground,
		find: claudeFind, latest: claudeLatest, entries: claudeEntries, usage: claudeUsage,
	}
}

func claudeArgs(l Launch, mode []string) (args, env []string, err error) {
	// This flag comes first, because it takes every word up to the next flag.
	args = []string{"--allowedTools"}
	for _, prefix := range l.grantedVerbs() {
		args = append(args, "Bash("+prefix+":*)")
	}
	settings, err := claudeSettings(l)
	if err != nil {
		return nil, nil, err
	}
	if l.Dir != "" {
		args = append(args, "--add-dir", l.Worktree)
	}
	args = append(args, "--settings", settings)
	args = option(append(args, mode...), "--model", l.Model)
	if l.Root != "" {
		env, err = claudeSandboxEnv(l)
	}
	return l.withSession(args), env, err
}

// claudeSettings grants the report file and the checks. They are not given to --allowedTools, which splits a rule
// that has parentheses in it. A star in a check stays a wildcard, because an escaped one matches nothing.
// A review needs no rule: Claude Code runs "git diff" without asking.
func claudeSettings(l Launch) (string, error) {
	rules := []string{"Edit(./" + worktree.ReportFile + ")"}
	literal := strings.NewReplacer(`\`, `\\`, `(`, `\(`, `)`, `\)`)
	for _, check := range l.grantedChecks() {
		rules = append(rules, "Bash("+literal.Replace(check)+")")
	}
	allow, err := json.Marshal(rules)
	if err != nil {
		return "", err
	}
	// The reports folder matters only to a user who has turned Claude Code's sandbox on.
	reports, err := json.Marshal(l.Reports)
	settings := fmt.Sprintf(`"permissions":{"allow":%s},"sandbox":{"filesystem":{"allowWrite":[%s]}}`, allow, reports)
	if l.Trusted {
		settings += `,"skipDangerousModePermissionPrompt":true`
	}
	if l.Root != "" && err == nil {
		var stopped []byte
		stopped, err = stoppedProjectServers(l)
		settings += `,"disabledMcpjsonServers":` + string(stopped)
	}
	return "{" + settings + "}", err
}

// claudeIdleMark begins the title while nothing runs.
const claudeIdleMark = "✳"

// claudeLook needs the prompt box for Ready, since the title is the same at the prompt and at a dialog.
func claudeLook(title string, rows []string) Reading {
	rows = withoutSubagents(rows)
	top, bottom, boxed := ruledBox(rows, 6)
	boxed = boxed && strings.HasPrefix(rows[top+1], "❯")
	// A menu such as /model has a top edge of its own, and reports no status.
	rule, menu := lastRow(rows, isRule), lastRow(rows, begins("▔▔▔"))
	footer := strings.ToLower(rows[len(rows)-1])
	offersEscape := strings.Contains(footer, "esc to cancel") || strings.Contains(footer, "esc to exit")
	switch {
	case menu > rule, !boxed && offersEscape:
		return Reading{State: Dialog, Detail: firstWords(rows[max(rule, menu)+1:], 3)}
	case strings.Contains(footer, "enter to return · space to reply"), boxed && claudeListsSessions(rows, top):
		return Reading{State: Dialog, Detail: sessionList}
	case strings.ContainsAny(firstRune(title), "◐◑◒◓") || spins(title):
		return Reading{State: Busy}
	case !boxed || !strings.HasPrefix(title, claudeIdleMark) || bottom == len(rows)-1:
		return Reading{}
	case slices.ContainsFunc(rows[bottom:], has("esc to interrupt")): // the title stops spinning before a dialog opens
		return Reading{State: Busy}
	}
	typed := strings.TrimSpace(strings.TrimPrefix(rows[top+1], "❯"))
	hasText := typed != "" && !strings.HasPrefix(typed, `Try "`)
	r := Reading{State: Ready, Draft: hasText || bottom > top+2}
	notice := lastMarked(rows[:top], "∷", "❯●")
	if strings.HasPrefix(notice, "API Error") || strings.HasPrefix(notice, "Usage limit reached") {
		r.State, r.Detail = Error, notice
	}
	return r
}

// claudeListsSessions recognises the list that the left arrow opens. Its box, whose top edge is at row top,
// looks like the prompt but starts a new session.
func claudeListsSessions(rows []string, top int) bool {
	isBanner := func(row string) bool {
		return strings.HasPrefix(row, "▝▜") && strings.Contains(row, "New sessions:")
	}
	return rows[top+1] == "❯ describe a task for a new session" || slices.ContainsFunc(rows[:top], isBanner)
}

// claudeWaitsInBackground reports whether a "working" status is only for what an ended turn left running.
// The status names a shell or a monitor, as in "1 shell still running". Only the screen tells of a subagent.
func claudeWaitsInBackground(status string, text func() string) bool {
	if strings.ContainsAny(firstRune(status), "123456789") && strings.HasSuffix(status, " still running") {
		return true
	}
	rows := withoutSubagents(rowsOf(text()))
	top, bottom, boxed := ruledBox(rows, 6)
	if !boxed || slices.ContainsFunc(rows[bottom:], has("esc to interrupt")) {
		return false
	}
	// The line that ends a turn starts at the left edge. So does everything that a later turn would add.
	last := lastRow(rows[:top], func(row string) bool { return row != "" && row[0] != ' ' })
	return last >= 0 && strings.HasPrefix(rows[last], "✻ Waiting for ") && strings.Contains(rows[last], " background ")
}

// withoutSubagents leaves out the list of running subagents that Claude Code draws under its footer.
func withoutSubagents(rows []string) []string {
	if main := lastRow(rows, begins("  ● main")); main > lastRow(rows, isRule) && main > 0 {
		return rows[:main]
	}
	return rows
}

type claudeRecord struct {
	Type        string
	Entrypoint  string // "cli" in a terminal
	IsSidechain bool
	IsMeta      bool
	Message     struct{ Content content }
}

// claudeFirstPrompt returns a transcript's first user record. Claude Code cannot resume a file that has none.
func claudeFirstPrompt(path string) (first claudeRecord, found bool, err error) {
	err = eachRecord(path, `"user"`, func(r claudeRecord) bool {
		first, found = r, r.Type == "user"
		return !found
	})
	return first, found, err
}

func claudeFind(s Search) (Conversation, error) {
	// Every project's folder is searched, because the rule that names the folder has changed before.
	for _, path := range s.files("CLAUDE_CONFIG_DIR", ".claude", "projects/*/"+s.ID+".jsonl") {
		_, prompted, err := claudeFirstPrompt(path)
		if err != nil {
			return Conversation{}, err
		}
		if prompted {
			return Conversation{ID: s.ID, Path: path}, nil
		}
	}
	return Conversation{}, lost("claude")
}

func claudeLatest(s Search) (Conversation, error) {
	for _, path := range writtenSince(under(filepath.Dir(s.Path), "*.jsonl"), s.Since) {
		first, prompted, err := claudeFirstPrompt(path)
		if err == nil && prompted && first.Entrypoint == "cli" {
			return Conversation{ID: strings.TrimSuffix(filepath.Base(path), ".jsonl"), Path: path}, nil
		}
	}
	return s.Conversation, nil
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

// claudeStateFile holds Claude Code's account, its answers to one-time questions, and its trust in each project.
const claudeStateFile = ".claude.json"

func claudeStatePath() string {
	return filepath.Join(configDir("CLAUDE_CONFIG_DIR", ""), claudeStateFile)
}

func claudeHome() string { return configDir("CLAUDE_CONFIG_DIR", ".claude") }

// claudeSandboxEnv gives a sandboxed Claude Code a copy of its state file, and returns the variables that it needs.
// With a file that it cannot write, it would ask its one-time questions at every start. The copy trusts the worker's
// repository, and says nothing of other projects.
func claudeSandboxEnv(l Launch) ([]string, error) {
	// If the user's file cannot be read, Claude Code starts as on a new machine, and a person sees its questions.
	users, _ := os.ReadFile(claudeStatePath())
	state, checkout := objectOf(users), cmp.Or(mainCheckout(l.Worktree), l.Worktree)
	project := state.object("projects").object(checkout)
	if err := errors.Join(dropStoppedServers(state, l.Policy), dropStoppedServers(project, l.Policy)); err != nil {
		return nil, err
	}
	project.set("hasTrustDialogAccepted", true)
	state.set("projects", map[string]object{checkout: project})
	content, err := json.Marshal(state)
	if err != nil {
		return nil, err
	}
	own := filepath.Join(l.Root, claudeHome())
	if err := os.MkdirAll(own, 0o700); err != nil {
		return nil, err
	}
	// Without IS_SANDBOX, Claude Code refuses to bypass its prompts as root.
	env := []string{"CLAUDE_CONFIG_DIR=" + claudeHome(), "IS_SANDBOX=1"}
	return env, renameio.WriteFile(filepath.Join(own, claudeStateFile), content, 0o600)
}
