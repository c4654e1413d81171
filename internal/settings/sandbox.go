package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// Sandbox is the [sandbox] of both files. A project's file may come from a stranger, so it can only tighten the user's.
type Sandbox struct {
	Required    bool
	Read, Write []string // absolute paths
	Env         []string // names of variables, in which * stands for any text
	User        worker.SandboxLimits
	Project     worker.SandboxLimits
	// Ignored lists the project's settings that would have loosened the user's.
	Ignored []IgnoredSetting
}

// An IgnoredSetting is a line of the project's file that has no effect.
type IgnoredSetting struct {
	Position
	Reason string
}

func (s *Sandbox) ignore(at Position, format string, args ...any) {
	s.Ignored = append(s.Ignored, IgnoredSetting{at, fmt.Sprintf(format, args...)})
}

// IsProjectFile reports whether a settings file is the project's, and not the user's.
func IsProjectFile(file string) bool { return filepath.Base(file) == FileName }

func (s *Sandbox) set(file string, e entry) error {
	key, err := findName("key", e.path[1], "required", "read", "write", "env", "hide", "network")
	if err != nil {
		return err
	}
	at, limits := Position{file, e.line}, &s.User
	if IsProjectFile(file) {
		limits = &s.Project
	}
	switch {
	case key == "required":
		required, err := e.boolean()
		if s.Required && !required {
			s.ignore(at, "required stays on, as your own settings say")
		}
		s.Required = s.Required || required
		return err
	case slices.Contains([]string{"read", "write", "env"}, key) && IsProjectFile(file):
		s.ignore(at, "a project cannot widen the sandbox; put %s in your own settings", key)
	case key == "read":
		s.Read, err = e.paths("")
	case key == "env":
		s.Env, err = e.variableNames()
	case key == "write":
		s.Write, err = e.paths("")
	case key == "hide" && IsProjectFile(file):
		limits.Hide, err = e.paths(filepath.Dir(file))
	case key == "hide":
		limits.Hide, err = e.paths("")
	default:
		limits.Network, err = e.hosts()
		for _, host := range limits.Network {
			if !sandbox.Allows(s.User.Network, host) && !sandbox.IsPublicRegistry(host) {
				s.ignore(at, "a project cannot widen the sandbox; to allow it, %s", sandbox.AllowLine([]string{host.String()}))
			}
		}
	}
	return err
}

// Limits returns the hidden paths and the allowed hosts of both files. If the project's file sets neither now, its
// limits at dispatch hold: the main checkout may be on another branch by now.
func (s Sandbox) Limits(atDispatch worker.SandboxLimits) worker.SandboxLimits {
	project := s.Project
	if project.Hide == nil && project.Network == nil {
		project = atDispatch
	}
	return worker.SandboxLimits{Hide: slices.Concat(s.User.Hide, project.Hide), Network: sandbox.Narrow(s.User.Network, project.Network)}
}

// escapesSandbox reports whether a project's key would act outside the sandbox that the user asks for, and notes that it
// is ignored.
func (s *Settings) escapesSandbox(file, top string, e entry) bool {
	if !IsProjectFile(file) || !s.userWantsSandbox {
		return false
	}
	at := Position{file, e.line}
	switch {
	case top == "on-event":
		s.Sandbox.ignore(at, "a project's on-event would run outside the sandbox; put it in your own settings")
	case top == "defaults" && text.SameKey(e.path[1], "sandbox") && !e.isTrue():
		s.Sandbox.ignore(at, "the sandbox stays on, as your own settings say")
	default:
		return false
	}
	return true
}

func leadsOutOf(checkout, name string) bool {
	file, err := os.OpenInRoot(checkout, name)
	file.Close()
	return err != nil && name != "" && !errors.Is(err, os.ErrNotExist)
}

// noteUserWish records that the user's own file asks for the sandbox.
func (s *Settings) noteUserWish(file, top string, e entry) {
	key := e.path[len(e.path)-1]
	isWish := (top == "sandbox" && text.SameKey(key, "required")) || (top == "defaults" && text.SameKey(key, "sandbox"))
	s.userWantsSandbox = s.userWantsSandbox || (isWish && !IsProjectFile(file) && e.isTrue())
}

func (e entry) isTrue() bool {
	value, _ := e.boolean()
	return value
}

// paths returns absolute paths. A relative one starts from the given folder, and is refused if that is "".
func (e entry) paths(from string) ([]string, error) {
	paths := []string{}
	for _, path := range e.values {
		for _, home := range []string{"~/", "$HOME/"} {
			if rest, inHome := strings.CutPrefix(path+"/", home); inHome {
				path = filepath.Join(os.Getenv("HOME"), rest)
			}
		}
		switch {
		case strings.ContainsAny(path, "*$") || strings.TrimSpace(path) == "":
			return nil, fmt.Errorf("%q is not a plain path; name one file or folder, with no pattern or variable", path)
		case filepath.IsAbs(path):
			paths = append(paths, filepath.Clean(path))
		case from == "":
			return nil, fmt.Errorf("%q must begin with / or ~/", path)
		default:
			paths = append(paths, filepath.Join(from, path))
		}
	}
	return paths, nil
}

func (e entry) variableNames() ([]string, error) {
	for _, name := range e.values {
		if !regexp.MustCompile(`^[\w*]+$`).MatchString(name) {
			name, _, _ = strings.Cut(name, "=") // the rest may be a secret
			return nil, fmt.Errorf("takes names of variables, one to an item and with no $ or value; correct the item with %q", name)
		}
	}
	return e.values, nil
}

func (e entry) hosts() ([]sandbox.Address, error) {
	if slices.Contains(e.values, "*") {
		return []sandbox.Address{sandbox.Everywhere}, nil
	}
	_, err := e.boolean()
	if isWord := !e.isList && (err == nil || slices.Contains([]string{"none", "all", "any"}, e.values[0])); isWord {
		return nil, errors.New(`takes a list of hosts; [] is none but the agent's own API, and "*" is all`)
	}
	hosts := []sandbox.Address{}
	for _, value := range e.values {
		host, err := sandbox.ParseAddress(value)
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}
