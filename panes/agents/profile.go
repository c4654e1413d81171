// Package agents knows each agent CLI: how to start it, how to tell what it is
// doing, and where it keeps its conversation.
//
// An agent is Ready only on positive evidence that it is at its prompt. A launch grants what the brief orders and
// what the permission mode asks for, and nothing else.
package agents

import (
	"errors"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/screen"
)

var (
	errUnknown = errors.New("unknown agent")
	// ErrMissing means that the agent's program is not installed.
	ErrMissing = apperr.New(apperr.Machine, "agent not found")
)

// scriptedName names the profile of the demo's agent. It is never the default.
const scriptedName = "scripted"

// Profile is what wavedeck knows about one agent CLI.
type Profile struct {
	Name string
	// Tested is the last version that the real-agent tests ran. It is empty for an agent that the settings define.
	Tested string
	// Settle is how long the screen must be quiet after a paste's echo before
	// Enter is sent.
	Settle time.Duration
	// SkipsShortTurns says that the agent reports its status as it draws each frame, and so leaves out a shorter turn.
	SkipsShortTurns bool
	// Interrupt holds the keys that end a turn. Press them one at a time, and only while the agent is Busy:
	// at the prompt they can open a menu. It is empty for an agent that the settings define.
	Interrupt []screen.Key
	// Clear holds the keys that empty the prompt box. Press them only if PromptBox gives BoxFilled:
	// with an empty box they can end the agent.
	Clear []screen.Key

	program         string // empty when it is wavedeck itself
	takesID         bool
	inDatabase      bool   // it keeps conversations in a database, so Conversation.Path says nothing of whether one exists
	sendsStatus     bool   // by OSC 7501, in the versions that do
	hidesRetries    bool   // its status says working while it waits to repeat a request, and only its screen says why
	dropsUnanswered bool   // an interruption before its first answer removes the prompt, and leaves the box empty
	idleTitle       string // the title that look needs to see a prompt
	modes           map[string]mode
	bypassFlags     []string

	// Each of these may be nil.
	args         func(l Launch, mode []string) (args, env []string, err error)
	look         func(title string, rows []string) Reading
	box          func(rows []string) Box                      // for an agent with no look
	inBackground func(status string, text func() string) bool // it reports working, but is at its prompt
	typed        func(s Search, message string) string
	find         func(Search) (Conversation, error)
	latest       func(Search) (Conversation, error) // the conversation that was written last, given an earlier one
	entries      func(Conversation) ([]Entry, error)
	usage        func(Conversation) (*Usage, error)

	acp    *acpAgent // if it speaks that
	custom custom
}

// known lists the real agents.
func known() []string { return append(withOwnInterface(), "copilot", "qwen", "kimi", "cline", "kilo") }

func withOwnInterface() []string { return []string{"claude", "codex", "pi", "gemini", "opencode"} }

func builtin(name string) *Profile {
	profiles := map[string]func() *Profile{
		"claude": claude, "codex": codex, "pi": pi, "gemini": gemini, "opencode": opencode,
		"copilot": copilot, "qwen": qwen, "kimi": kimi, "cline": cline, "kilo": kilo, scriptedName: scripted,
	}
	if profile := profiles[name]; profile != nil {
		return profile()
	}
	return nil
}

// Names lists the agents in the order that the default is chosen. Those that the settings define come before the
// built-in ones that speak ACP, since other programs have some of their names.
func Names(defined map[string]settings.Agent) []string {
	var names []string
	for _, name := range slices.Concat(withOwnInterface(), slices.Sorted(maps.Keys(defined)), known()) {
		if name != scriptedName && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Lookup returns the named profile as the settings adjust it, whether or not
// its program is installed: see Installed. The empty name means the first of
// Names that is installed, and gives ErrMissing when none is.
func Lookup(name string, defined map[string]settings.Agent) (*Profile, error) {
	if name == "" {
		return firstInstalled(defined)
	}
	p := builtin(name)
	if a, ok := defined[name]; ok {
		return customize(name, p, a)
	}
	if p == nil {
		return nil, apperr.Errorf("%w %q", errUnknown, name).
			WithHint("use one of %s, or define it under [agents.NAME] in the settings",
				strings.Join(Names(defined), ", "))
	}
	return p, nil
}

func firstInstalled(defined map[string]settings.Agent) (*Profile, error) {
	for _, name := range Names(defined) {
		p, err := Lookup(name, defined)
		if err != nil {
			return nil, err
		}
		if _, err := p.Installed(); err == nil {
			return p, nil
		}
	}
	return nil, apperr.Errorf("%w: none of %s is on PATH", ErrMissing, strings.Join(Names(defined), ", ")).
		WithHint("install one, or give a plain command after --")
}

// Installed returns the path of the agent's program, or ErrMissing. The path
// of the scripted agent, which is wavedeck itself, is empty.
func (p *Profile) Installed() (string, error) {
	if p.program == "" {
		return "", nil
	}
	path, err := exec.LookPath(p.program)
	if err != nil {
		return "", apperr.Errorf("%w: %q is not on PATH", ErrMissing, p.program).
			WithHint("install it, or choose another with --agent")
	}
	return path, nil
}

// NewSession returns an id for a new conversation, or "" if the agent chooses
// its own, which Find then discovers.
func (p *Profile) NewSession() string {
	if !p.takesID {
		return ""
	}
	return uuid.NewString()
}

// Typed returns the text to type so that the agent's model receives message unchanged.
func (p *Profile) Typed(s Search, message string) string {
	if p.typed == nil {
		return message
	}
	return p.typed(s, message)
}

func escapeKey() []screen.Key { return []screen.Key{{Code: screen.KeyEscape}} }

func ctrlC() []screen.Key { return []screen.Key{{Code: 'c', Mod: screen.Ctrl}} }
