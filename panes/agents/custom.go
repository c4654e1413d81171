package agents

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/settings"
)

// custom is an [agents.NAME] table, compiled.
type custom struct {
	command, resume     []string
	ready, busy, dialog *regexp.Regexp
}

// customize adjusts the built-in profile p, or defines one if p is nil.
func customize(name string, p *Profile, a settings.Agent) (*Profile, error) {
	if len(a.ACP) > 0 {
		return customizeACP(name, p, a)
	}
	if p == nil || p.acp != nil { // the other keys are for an agent's own interface
		if len(a.Command) == 0 {
			return nil, apperr.Errorf("[agents.%s] has no command", name).
				WithHint(`add acp = ["PROGRAM", "ARG"] if it speaks ACP, and otherwise command = ["PROGRAM", "ARG"]`)
		}
		p = &Profile{Name: name, Settle: 100 * time.Millisecond, sendsStatus: true, takesID: namesSession(a.Command)}
	}
	p.custom = custom{command: a.Command, resume: a.Resume}
	if len(a.Command) > 0 {
		p.program = a.Command[0]
	}
	for _, f := range []struct {
		key, pattern string
		into         **regexp.Regexp
	}{{"ready", a.Ready, &p.custom.ready}, {"busy", a.Busy, &p.custom.busy}, {"dialog", a.Dialog, &p.custom.dialog}} {
		if f.pattern == "" {
			continue
		}
		re, err := regexp.Compile("(?m)" + f.pattern)
		if err != nil {
			return nil, fmt.Errorf("[agents.%s] %s: %w", name, f.key, err)
		}
		*f.into = re
	}
	return p, nil
}

// customizeACP gives a built-in agent that speaks ACP another command line. Any other agent gets a new profile.
func customizeACP(name string, p *Profile, a settings.Agent) (*Profile, error) {
	if len(a.Command)+len(a.Resume)+len(a.Ready+a.Busy+a.Dialog) > 0 {
		return nil, apperr.Errorf("[agents.%s] has acp and another key", name).
			WithHint("acp is the whole command line, and needs no other")
	}
	if p == nil || p.acp == nil {
		p = acpProfile(name, "")
	}
	p.program, p.acp.command = a.ACP[0], a.ACP
	return p, nil
}

func namesSession(command []string) bool {
	return slices.ContainsFunc(command, func(arg string) bool { return strings.Contains(arg, "{session}") })
}

// customCommand returns the whole command line, if the settings give it. They do for a defined agent, with a
// resume list, and with a command that names {session}. Any other command replaces only a built-in's program.
func (p *Profile) customCommand(l Launch) (argv []string, ok bool, err error) {
	switch {
	case l.Resume && len(p.custom.resume) > 0:
		return append(expand(p.custom.resume, l), l.Args...), true, nil
	case p.args != nil && !namesSession(p.custom.command):
		return nil, false, nil
	case l.Resume:
		return nil, true, p.noResume()
	}
	return append(expand(p.custom.command, l), l.Args...), true, nil
}

func (p *Profile) noResume() error {
	return fmt.Errorf("%w: [agents.%s] has no resume command", ErrLost, p.Name)
}

// expand fills in the placeholders. With no model, an argument that names it
// is left out, and so is a flag just before a bare {model}.
func expand(command []string, l Launch) []string {
	fill := strings.NewReplacer("{session}", l.Session, "{model}", l.Model, "{reports}", l.Reports)
	var argv []string
	for i, arg := range command {
		if l.Model == "" && i > 0 {
			takesModel := i+1 < len(command) && command[i+1] == "{model}" && strings.HasPrefix(arg, "-")
			holdsModel := strings.HasSuffix(arg, "={model}") && strings.HasPrefix(arg, "-")
			if takesModel || holdsModel || arg == "{model}" {
				continue
			}
		}
		argv = append(argv, fill.Replace(arg))
	}
	return argv
}

func (c custom) hasPatterns() bool { return c.ready != nil || c.busy != nil || c.dialog != nil }

// look matches the patterns against the title and the screen. Dialog wins over Busy, and Busy over Ready.
func (c custom) look(title, text string) Reading {
	for _, rule := range []struct {
		re    *regexp.Regexp
		state State
	}{{c.dialog, Dialog}, {c.busy, Busy}, {c.ready, Ready}} {
		if rule.re == nil {
			continue
		}
		for _, s := range []string{title, text} {
			at := rule.re.FindStringIndex(s)
			if at == nil || s == "" {
				continue
			}
			if rule.state != Dialog {
				return Reading{State: rule.state}
			}
			line, _, _ := strings.Cut(s[strings.LastIndexByte(s[:at[0]], '\n')+1:], "\n")
			return Reading{State: Dialog, Detail: line}
		}
	}
	return Reading{}
}
