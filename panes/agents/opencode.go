package agents

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

func opencode() *Profile {
	return &Profile{
		Name: "opencode", program: "opencode", Settle: 100 * time.Millisecond,
		Interrupt: slices.Repeat(escapeKey(), 2), Clear: ctrlC(),
		modes: map[string]mode{
			"": {grantChecks: true}, "acceptEdits": {grantChecks: true}, // it edits unasked, unless its own settings say otherwise
			"bypassPermissions": {flags: []string{"--auto"}, Permissions: Permissions{Bypass: true}},
		},
		bypassFlags: []string{"--auto"},
		args:        opencodeArgs, look: opencodeLook, find: opencodeFind, entries: opencodeEntries,
	}
}

// opencodeGrant is a pattern that names the tool "bash". Under the plain name
// our rules would replace a user's `"bash": "ask"` instead of following it.
const opencodeGrant = "bas?"

func opencodeArgs(l Launch, mode []string) (args, env []string, err error) {
	allowed := map[string]string{}
	for _, prefix := range l.granted() {
		allowed[prefix+" *"] = "allow"
	}
	grant, err := json.Marshal(allowed)
	if err != nil {
		return nil, nil, err
	}
	// The last rule that matches wins, so the user's are kept in their order.
	rules := "{"
	if own := ownOpencodeRules(os.Getenv("OPENCODE_PERMISSION")); own != "" {
		rules += own + ","
	}
	rules += fmt.Sprintf("%q:%s}", opencodeGrant, grant)
	args = option(slices.Clone(mode), "--model", l.Model)
	if l.Resume {
		args = append(args, "--session", l.Session)
	}
	return args, []string{"OPENCODE_PERMISSION=" + rules}, nil
}

// ownOpencodeRules returns the members of a JSON object, less a grant that a
// controller passed down with its environment.
func ownOpencodeRules(object string) string {
	object = strings.TrimSpace(object)
	if !strings.HasPrefix(object, "{") || !json.Valid([]byte(object)) {
		return ""
	}
	own, _, _ := strings.Cut(object[1:len(object)-1], `"`+opencodeGrant+`":`)
	return strings.TrimSuffix(strings.TrimSpace(own), ",")
}

func opencodeLook(_ string, rows []string) Reading {
	inBox := func(row string) bool { return strings.HasPrefix(strings.TrimSpace(row), "┃") }
	boxAbove := func(end int) []string {
		return rows[lastRow(rows[:end], func(row string) bool { return !inBox(row) })+1 : end]
	}
	// The prompt box ends in this edge, and a question or permission box in none.
	edge := lastRow(rows, func(row string) bool { return strings.HasPrefix(strings.TrimSpace(row), "╹") })
	if end := lastRow(rows, inBox); end > edge {
		box := boxAbove(end + 1)
		foot := strings.Join(box[max(0, len(box)-4):], " ")
		if end == len(rows)-1 && (strings.Contains(foot, "⇆ select") || strings.Contains(foot, "esc dismiss")) {
			return Reading{State: Dialog, Detail: opencodeQuestion(box)}
		}
		return Reading{}
	}
	if edge < 0 || edge == len(rows)-1 {
		return Reading{}
	}
	box, foot := boxAbove(edge), strings.Join(rows[edge+1:min(edge+3, len(rows))], " ")
	switch {
	case strings.Contains(foot, "esc interrupt") || strings.Contains(foot, "esc again to interrupt"):
		return Reading{State: Busy}
	case slices.ContainsFunc(rows, isOverlayTitle):
		return Reading{State: Dialog, Detail: strings.TrimSuffix(rows[slices.IndexFunc(rows, isOverlayTitle)], "esc")}
	case len(box) < 3 || !strings.Contains(foot, " commands"):
		return Reading{}
	}
	// The box's last row names the model. A side bar may follow the text of any row.
	typed, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(box[1]), "┃"), "     ")
	typed = strings.TrimSpace(typed)
	home := strings.HasPrefix(typed, "Ask anything")
	return Reading{State: Ready, Draft: typed != "" && !home, Empty: home}
}

func opencodeQuestion(box []string) string {
	if command := slices.IndexFunc(box, has("┃  $ ")); command >= 0 {
		return strings.TrimPrefix(firstWords(box, 1), "△") + ": " + firstWords(box[command:], 1)
	}
	return strings.NewReplacer("△", "", "←", "").Replace(firstWords(box, 2))
}

// isOverlayTitle matches the head of a pop-up, which leaves the prompt box in sight.
func isOverlayTitle(row string) bool { return strings.HasSuffix(row, "        esc") }

// askOpencode runs the program, the only reader of its database. The answer
// goes to a file, because opencode exits before it has filled a pipe.
func askOpencode(dir string, answer any, args ...string) error {
	out, err := os.CreateTemp("", "wavedeck-opencode-")
	if err != nil {
		return err
	}
	defer out.Close()
	if err := os.Remove(out.Name()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "opencode", args...)
	cmd.Dir, cmd.Stdout = dir, out
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("opencode %s: %w", args[0], err)
	}
	// With no sessions it prints nothing.
	if err := json.NewDecoder(io.NewSectionReader(out, 0, 1<<62)).Decode(answer); err != nil && err != io.EOF {
		return fmt.Errorf("opencode %s: %w", args[0], err)
	}
	return nil
}

func opencodeFind(s Search) (Conversation, error) {
	var sessions []struct { // the latest first
		ID, Directory string
		Created       int64
	}
	if err := askOpencode(s.Worktree, &sessions, "session", "list", "--format", "json", "--max-count", "10000"); err != nil {
		return Conversation{}, err
	}
	for _, found := range sessions {
		if found.ID == s.ID || s.ID == "" && sameDir(found.Directory, s.Worktree) && found.Created >= s.Since.UnixMilli() {
			return Conversation{ID: found.ID}, nil
		}
	}
	return Conversation{}, lost("opencode")
}

func opencodeEntries(c Conversation) ([]Entry, error) {
	if c.ID == "" {
		return nil, lost("opencode")
	}
	var export struct {
		Messages []struct {
			Info  struct{ Role string }
			Parts []struct {
				Type, Text, Tool string
				State            struct {
					Input  json.RawMessage
					Output string
				}
			}
		}
	}
	err := askOpencode("", &export, "export", c.ID)
	var t transcript
	for _, m := range export.Messages {
		for _, part := range m.Parts {
			switch part.Type {
			case "text":
				t.add(m.Info.Role, part.Text)
			case "tool":
				t.call(part.Tool, part.State.Input)
				t.add("result", part.State.Output)
			}
		}
	}
	return t, err
}
