package agents

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/panes/screen"
	"github.com/wavedeck/wavedeck/worktree"
)

// ACPVerb is the hidden verb of wavedeck's client for the Agent Client Protocol, which runs in the agent's place.
const ACPVerb = "_acp"

// ACP is what that client is told.
type ACP struct {
	Name       string
	Model      string // to choose through the protocol
	Transcript string
	Tokens     TokenReports
	Grant      Grant
}

// TokenReports says how an agent reports its tokens. The protocol has not settled that.
type TokenReports int

// The kinds of TokenReports.
const (
	TokensByTurn     TokenReports = iota // in the reply to each prompt, if at all
	TokensAsTotals                       // there too, but counted from the agent's start
	TokensInMessages                     // for each request, beside the text of its answer
)

// A Grant is what the client allows without a person.
type Grant struct {
	Worktree   string
	ReportFile string   // relative to Worktree
	Verbs      []string // with any arguments
	Checks     []string // exactly as written
	Review     bool     // git diff of two commits

	Edits          bool // in the worktree
	Everything     bool
	RefusesTheRest bool // and does not ask
}

// acpProfile is the profile of an agent that speaks ACP when it is given args.
func acpProfile(name, tested string, args ...string) *Profile {
	asks := mode{grantChecks: true, Permissions: Permissions{StopsAtEdit: true}}
	return &Profile{
		Name: name, Tested: tested, program: name, Settle: 10 * time.Millisecond, takesID: true, sendsStatus: true,
		Interrupt: escapeKey(), Clear: ctrlC(), box: chatBox,
		modes: map[string]mode{
			"": asks, "manual": asks, "acceptEdits": {grantChecks: true},
			"dontAsk":           {grantChecks: true, Permissions: Permissions{CannotEdit: true}},
			"bypassPermissions": {Permissions: Permissions{Bypass: true}},
		},
		acp:     &acpAgent{command: append([]string{name}, args...)},
		find:    func(s Search) (Conversation, error) { return atPath(name, s.ID, acpFile(s.Private, s.ID)) },
		entries: plainEntries, usage: acpUsage,
	}
}

// acpAgent is what differs between the agents that speak ACP.
type acpAgent struct {
	command []string // with the placeholders of the settings
	env     []string
	tokens  TokenReports
}

func copilot() *Profile {
	p := acpProfile("copilot", "1.0.102", "--acp", "--model", "{model}")
	p.acp.tokens, p.bypassFlags = TokensAsTotals, []string{"--allow-all", "--allow-all-tools", "--yolo"}
	return p
}

func qwen() *Profile {
	p := acpProfile("qwen", "0.24.4", "--acp", "--model", "{model}")
	p.acp.tokens = TokensInMessages
	return p
}

func kimi() *Profile {
	p := acpProfile("kimi", "2.1.0", "acp")
	p.usage = nil
	p.editsUnasked()
	return p
}

func cline() *Profile {
	p := acpProfile("cline", "3.0.76", "--acp")
	p.usage = nil
	// A hub that all its sessions share would run every worker's commands with the first worker's environment.
	p.acp.env = []string{"CLINE_SESSION_BACKEND_MODE=local"}
	return p
}

func kilo() *Profile {
	p := acpProfile("kilo", "7.7.9", "acp")
	p.editsUnasked()
	return p
}

// editsUnasked is for an agent that asks before an edit only if its own settings say so.
func (p *Profile) editsUnasked() {
	p.modes[""] = mode{grantChecks: true}
	delete(p.modes, "manual")
	delete(p.modes, "dontAsk")
}

// acpCommand returns the command line of the client, which ends in the agent's.
func (p *Profile) acpCommand(l Launch, m mode) (argv, env []string, err error) {
	client := ACP{Name: p.Name, Transcript: acpFile(l.Private, l.Session), Tokens: p.acp.tokens, Grant: Grant{
		Worktree: l.Worktree, ReportFile: path.Join(l.Dir, worktree.ReportFile),
		Verbs: l.grantedVerbs(), Checks: l.Checks, Review: l.Review,
		Edits: strings.EqualFold(l.Mode, "acceptEdits"), Everything: m.Bypass, RefusesTheRest: m.CannotEdit,
	}}
	if !strings.Contains(strings.Join(p.acp.command, " "), "{model}") {
		client.Model = l.Model
	}
	encoded, err := json.Marshal(client)
	return slices.Concat([]string{l.Bin, ACPVerb, string(encoded)}, expand(p.acp.command, l), l.Args), p.acp.env, err
}

// LastWords says why an agent has ended, if that is known. The client leaves it as the terminal's title.
func (p *Profile) LastWords(sig screen.Signals) string {
	if p.acp == nil {
		return ""
	}
	return sig.Title
}

const acpFilePrefix = "acp-"

func acpFile(private, id string) string { return filepath.Join(private, acpFilePrefix+id+".jsonl") }

// An ACPRecord is a line of the transcript that the client keeps: a step, or the tokens that some steps used.
type ACPRecord struct {
	Role    string `json:"role,omitempty"`
	Text    string `json:"text,omitempty"`
	Session string `json:"session,omitempty"` // the agent's id for it, with each of the user's messages
	Usage   *Usage `json:"usage,omitempty"`
}

// AppendTo adds the record to a transcript. It begins a new line, in case a kill has cut the last one short.
func (r ACPRecord) AppendTo(path string) error {
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f, "\n%s", line)
	return errors.Join(err, f.Close())
}

// ReadACPRecords reads a transcript.
func ReadACPRecords(path string) (records []ACPRecord, err error) {
	err = eachRecord(path, "", func(r ACPRecord) bool { records = append(records, r); return true })
	return records, err
}

// plainEntries reads a transcript whose lines are entries.
func plainEntries(c Conversation) ([]Entry, error) {
	var t transcript
	err := eachRecord(c.Path, "", func(e Entry) bool { t.add(e.Role, e.Text); return true })
	return t, err
}

func acpUsage(c Conversation) (total *Usage, err error) {
	err = eachRecord(c.Path, `"usage":`, func(r ACPRecord) bool { total = total.Add(r.Usage); return true })
	return total, err
}
