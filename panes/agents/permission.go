package agents

import (
	"maps"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// Permissions is what pre-flight needs to know about a permission mode.
type Permissions struct {
	StopsAtEdit bool // it may ask a person before its first edit
	CannotEdit  bool // it refuses to edit without asking anyone, unless the user's own settings allow the edit
	Bypass      bool // it asks for nothing and is not sandboxed
	Sandboxed   bool // its commands can neither dispatch nor land, so it does that through MCP
}

// mode is how one agent takes a permission mode.
type mode struct {
	flags []string
	// grantChecks is set where the agent edits unasked, but could ask before it runs a command.
	grantChecks bool
	Permissions
}

// Permissions says what a brief's permission-mode and args mean for this
// agent. It fails if the agent has no such mode.
func (p *Profile) Permissions(name string, args []string) (Permissions, error) {
	m, err := p.mode(name)
	if err != nil {
		return Permissions{}, err
	}
	for _, arg := range slices.Concat(p.custom.command, args) {
		_, value, _ := strings.Cut(arg, "=")
		if slices.Contains(p.bypassFlags, arg) || slices.Contains(p.bypassFlags, value) {
			return Permissions{Bypass: true}, nil
		}
	}
	return m.Permissions, nil
}

func (p *Profile) mode(name string) (mode, error) {
	if p.modes == nil { // a defined agent or the scripted one, which takes no mode
		return mode{}, nil
	}
	if name == "default" {
		name = ""
	}
	for key, m := range p.modes {
		if strings.EqualFold(key, name) {
			return m, nil
		}
	}
	return mode{}, apperr.Errorf("%s has no permission mode %q", p.Name, name).
		WithHint("use one of default%s", strings.Join(slices.Sorted(maps.Keys(p.modes)), ", "))
}

func (m mode) withChecks() mode {
	m.grantChecks = true
	return m
}
