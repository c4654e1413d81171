package agents

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/wavedeck/wavedeck/worktree"
)

func opencode() *Profile {
	return &Profile{
		Name: "opencode", Tested: "1.19.5", program: "opencode", Settle: 100 * time.Millisecond, inDatabase: true,
		Interrupt: slices.Repeat(escapeKey(), 2), Clear: ctrlC(),
		modes: map[string]mode{
			// It edits without asking, unless its own settings say otherwise.
			"": {grantChecks: true}, "acceptEdits": {grantChecks: true},
			"bypassPermissions": {flags: []string{"--auto"}, Permissions: Permissions{Bypass: true}},
		},
		bypassFlags: []string{"--auto"},
		args:        opencodeArgs, look: opencodeLook,
		find: opencodeFind, latest: opencodeLatest, entries: opencodeEntries, usage: opencodeUsage,
	}
}

// These patterns name the tools "bash" and "edit". Under the plain names, our rules would replace
// a user's `"bash": "ask"` instead of following it.
const (
	opencodeShell = "bas?"
	opencodeEdit  = "edi?"
)

func opencodeArgs(l Launch, mode []string) (args, env []string, err error) {
	allowed := map[string]string{}
	for _, prefix := range l.grantedVerbs() {
		allowed[prefix+" *"] = "allow"
	}
	for _, check := range l.grantedChecks() {
		// A star cannot be escaped. "?", for one character, is the narrowest pattern that matches it.
		allowed[strings.ReplaceAll(check, "*", "?")] = "allow"
	}
	if l.Review {
		for _, length := range []int{40, 64} { // of a SHA-1 and a SHA-256 commit id
			commit := strings.Repeat("?", length)
			allowed["git diff "+commit+" "+commit] = "allow"
		}
	}
	commands, err := json.Marshal(allowed)
	if err != nil {
		return nil, nil, err
	}
	// The last rule that matches wins, so the user's are kept in their order.
	rules := "{"
	if own := ownOpencodeRules(os.Getenv("OPENCODE_PERMISSION")); own != "" {
		rules += own + ","
	}
	reportFile := path.Join(l.Dir, worktree.ReportFile)
	rules += fmt.Sprintf(`%q:%s,%q:{%q:"allow"}}`, opencodeShell, commands, opencodeEdit, reportFile)
	args = option(slices.Clone(mode), "--model", l.Model)
	if l.Resume {
		args = append(args, "--session", l.Session)
	}
	return args, []string{"OPENCODE_PERMISSION=" + rules}, nil
}

// ownOpencodeRules returns the members of a JSON object, without the grants
// that a controller passed down in its environment.
func ownOpencodeRules(object string) string {
	object = strings.TrimSpace(object)
	if !strings.HasPrefix(object, "{") || !json.Valid([]byte(object)) {
		return ""
	}
	own, _, _ := strings.Cut(object[1:len(object)-1], `"`+opencodeShell+`":`)
	return strings.TrimSuffix(strings.TrimSpace(own), ",")
}

func opencodeLook(_ string, rows []string) Reading {
	// The prompt box ends in this edge, and a question or permission box in none.
	edge := lastRow(rows, func(row string) bool { return strings.HasPrefix(strings.TrimSpace(row), "╹") })
	if end := lastRow(rows, inOpencodeBox); end > edge {
		box := opencodeBoxAbove(rows, end+1)
		foot := strings.Join(box[max(0, len(box)-4):], " ")
		if end == len(rows)-1 && (strings.Contains(foot, "⇆ select") || strings.Contains(foot, "esc dismiss")) {
			return Reading{State: Dialog, Detail: opencodeQuestion(box)}
		}
		return Reading{}
	}
	if edge < 0 || edge == len(rows)-1 {
		return Reading{}
	}
	box, foot := opencodeBoxAbove(rows, edge), strings.Join(rows[edge+1:min(edge+3, len(rows))], " ")
	switch {
	case strings.Contains(foot, "esc interrupt") || strings.Contains(foot, "esc again to interrupt"):
		return opencodeBusy(foot)
	case slices.ContainsFunc(rows, isOverlayTitle):
		return Reading{State: Dialog, Detail: strings.TrimSuffix(rows[slices.IndexFunc(rows, isOverlayTitle)], "esc")}
	case len(box) < 3 || !strings.Contains(foot, " commands"):
		return Reading{}
	}
	// The box's last row names the model. A side bar may follow the text of any row.
	typed, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(box[1]), "┃"), "     ")
	typed = strings.TrimSpace(typed)
	home := strings.HasPrefix(typed, "Ask anything")
	r := Reading{State: Ready, Draft: typed != "" && !home, Empty: home}
	width := utf8.RuneCountInString(rows[edge][:strings.LastIndex(rows[edge], "▀")+1])
	if failure := opencodeFailure(leftColumns(rows[:edge-len(box)], width)); failure != "" {
		r.State, r.Detail = Error, failure
	}
	return r
}

// opencodeBusy reads the footer during a turn. While opencode waits to repeat a request, the footer reads
// like "■■⬝⬝ Usage limit reached [retrying in 1h 59m attempt #1]".
func opencodeBusy(footer string) Reading {
	failure, countdown, retrying := strings.Cut(footer, "[retrying")
	if !retrying {
		return Reading{State: Busy}
	}
	return Reading{
		State: Busy, Retrying: true, Detail: strings.Trim(failure, " ■⬝[⋯]"),
		ResetsAt: resetTime("retrying"+countdown, time.Now()),
	}
}

// opencodeFailure returns the error that ended the conversation's last turn, or "". Each turn ends in a row
// like "▣  Build · model · 1.2s". A failed turn has no duration there, and has its error in a box just above.
func opencodeFailure(rows []string) string {
	last := lastRow(rows, filled)
	if last < 0 || !strings.HasPrefix(strings.TrimSpace(rows[last]), "▣") || strings.Count(rows[last], " · ") != 1 {
		return ""
	}
	box := opencodeBoxAbove(rows, lastRow(rows[:last], filled)+1)
	words := strings.TrimSpace(strings.ReplaceAll(strings.Join(box, " "), "┃", ""))
	if strings.ContainsAny(firstRune(words), "$#←") { // the output of a tool
		return ""
	}
	return words
}

func inOpencodeBox(row string) bool { return strings.HasPrefix(strings.TrimSpace(row), "┃") }

// opencodeBoxAbove returns the rows of the box that ends just above row end.
func opencodeBoxAbove(rows []string, end int) []string {
	outside := lastRow(rows[:end], func(row string) bool { return !inOpencodeBox(row) })
	return rows[outside+1 : end]
}

func opencodeQuestion(box []string) string {
	if command := slices.IndexFunc(box, has("┃  $ ")); command >= 0 {
		return strings.TrimPrefix(firstWords(box, 1), "△") + ": " + firstWords(box[command:], 1)
	}
	return strings.NewReplacer("△", "", "←", "").Replace(firstWords(box, 2))
}

// isOverlayTitle matches the head of a pop-up, which leaves the prompt box in sight.
func isOverlayTitle(row string) bool { return strings.HasSuffix(row, "        esc") }
