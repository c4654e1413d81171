package settings

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// findName finds word among names, in whatever case it was written.
func findName[T ~string](what, word string, names ...T) (T, error) {
	var known []string
	for _, name := range names {
		if text.SameKey(word, string(name)) {
			return name, nil
		}
		known = append(known, string(name))
	}
	return "", errors.New(text.Unknown(what, word, known))
}

var topKeys = []string{
	"defaults", "agents", "weights", "roles", "setup", "context", "critical", "strict", "detach-key", "on-event",
	"hooks", "teardown", "dev", "branch-prefix", "reviewers", "post-comments", "sandbox", "machines", "forges", "deps", "deps-inputs",
}

func topKey(word string) (string, error) { return findName("key", word, topKeys...) }

// keyShape returns the number of parts in a full key under top, and says how to write such a key.
func keyShape(top string) (depth int, form string) {
	switch top {
	case "defaults", "roles", "sandbox":
		return 2, "keys under [" + top + "]"
	case "forges":
		return 3, `keys under [forges."HOST"], with the quotes`
	case "agents", "weights", "machines":
		return 3, "keys under [" + top + ".NAME]"
	}
	return 1, top + " = VALUE"
}

func (s *Settings) set(file string, e entry, isApproved func(id string) bool) error {
	top, err := topKey(e.path[0])
	if err != nil {
		isTopLevelKey := len(e.path) == 1 && !e.isHeading
		if isTopLevelKey && text.Suggest(e.path[0], topKeys) == "" {
			return fmt.Errorf("%s; a brief's keys go under [defaults]", text.Unknown("key", e.path[0], nil))
		}
		return err
	}
	depth, form := keyShape(top)
	if top == "roles" && (e.isHeading || len(e.path) > depth) { // a role is a text, or a table
		depth, form = 3, "keys under [roles] or [roles.NAME]"
	}
	switch {
	case e.isHeading && len(e.path) < depth:
		return nil
	case top == "sandbox" && len(e.path) == 1:
		return errors.New("to sandbox workers, write sandbox = true under [defaults], or required = true under [sandbox]")
	case e.isHeading || len(e.path) != depth:
		return fmt.Errorf("%s is not a setting; write %s", e.name(), form)
	}
	// A top-level key added at the end of the file falls into the last table.
	if key, err := topKey(e.path[depth-1]); err == nil && depth > 1 && key != "sandbox" {
		return fmt.Errorf("%s belongs above the first [heading]", key)
	}
	s.noteUserWish(file, top, e)
	if s.keepsUsersHooks(file, e) || s.escapesSandbox(file, top, e) {
		return nil
	}
	into := s
	if s.holdBack(file, e, isApproved) {
		into = &Settings{} // its mistakes are still reported
	}
	if err := into.setKey(file, top, e); err != nil {
		return fmt.Errorf("%s: %w", e.name(), err)
	}
	return nil
}

func (s *Settings) setKey(file, top string, e entry) (err error) {
	at := Position{file, e.line}
	switch top {
	case "defaults":
		s.Defaults = append(s.Defaults, Default{e.path[1], e.values, e.isList, file, e.line})
	case "sandbox":
		return s.Sandbox.set(file, e)
	case "agents":
		return s.setAgent(e)
	case "machines":
		return s.setMachine(file, e)
	case "forges":
		return s.setForge(file, e)
	case "weights":
		return s.setWeight(e)
	case "roles":
		return s.setRole(file, e)
	case "deps":
		s.DepsAt = at
		s.Deps.Commands = e.commands()
	case "deps-inputs":
		s.DepsInputsAt = at
		s.Deps.Inputs, err = text.Globs(e.values, !e.isList)
	case "setup":
		s.SetupAt = at
		s.Setup = e.commands()
	case "teardown":
		s.TeardownAt = at
		s.Teardown = e.commands()
	case "dev":
		s.Dev, err = e.oneValue()
	case "branch-prefix":
		s.BranchPrefixAt = at
		s.BranchPrefix = new(string)
		*s.BranchPrefix, err = e.oneValue()
	case "context":
		s.ContextAt = at
		s.Context, err = e.oneValue()
		if s.Context != "" && !filepath.IsAbs(s.Context) {
			s.Context = filepath.Join(filepath.Dir(file), s.Context)
		}
	case "critical":
		s.CriticalAt = at
		globs, err := text.Globs(e.values, !e.isList)
		if s.Critical = append(s.Critical, globs...); !IsProjectFile(file) {
			s.UsersCritical = globs
		}
		return err
	case "strict":
		strict, err := e.boolean()
		s.Strict = s.Strict || strict
		return err
	case "hooks":
		var runs bool
		runs, err = e.boolean()
		s.NoHooks = !runs
	case "post-comments":
		var posts bool
		posts, err = e.boolean()
		s.NoComments = s.NoComments || !posts // either file may turn it off
	case "reviewers":
		s.Reviewers = append(s.Reviewers, e.values...)
	case "detach-key":
		s.DetachKey, err = e.oneValue()
	case "on-event":
		if e.isList && len(e.values) != 1 {
			s.OnEvent = shellquote.Join(e.values...)
		} else {
			s.OnEvent = e.values[0]
		}
	}
	return err
}

func (e entry) commands() []string {
	return slices.DeleteFunc(e.values, func(c string) bool { return strings.TrimSpace(c) == "" })
}

func (e entry) boolean() (bool, error) {
	value, err := e.oneValue()
	if err != nil {
		return false, err
	}
	return text.Bool(value)
}

func (s *Settings) setAgent(e entry) error {
	key, err := findName("key", e.path[2], "acp", "command", "resume", "ready", "busy", "dialog")
	if err != nil {
		return err
	}
	name := strings.ToLower(e.path[1])
	a := s.Agents[name]
	switch key {
	case "acp":
		a.ACP, err = e.words()
	case "command":
		a.Command, err = e.words()
	case "resume":
		a.Resume, err = e.words()
	case "ready":
		a.Ready, err = e.pattern()
	case "busy":
		a.Busy, err = e.pattern()
	case "dialog":
		a.Dialog, err = e.pattern()
	}
	s.Agents = withEntry(s.Agents, name, a)
	return err
}

func (s *Settings) setRole(file string, e entry) error {
	role, err := findName("role", e.path[1], worker.Roles()...)
	key := "text"
	if err == nil && len(e.path) > 2 {
		key, err = findName("key", e.path[2], "text", "weight")
	}
	value, valueErr := e.oneValue()
	if err := cmp.Or(err, valueErr); err != nil {
		return err
	}
	switch {
	case key == "text":
		s.Roles = withEntry(s.Roles, role, value)
	case !IsProjectFile(file) || s.RoleWeights[role] != worker.WeightNeedsHuman: // that is a guard of the user's
		weight, err := findName("weight", value, worker.Weights()...)
		s.RoleWeights = withEntry(s.RoleWeights, role, weight)
		return err
	}
	return nil
}

func withEntry[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	if m == nil {
		m = map[K]V{}
	}
	m[key] = value
	return m
}

func (s *Settings) setWeight(e entry) error {
	name, err := findName("weight", e.path[1], worker.Weights()...)
	if err != nil {
		return err
	}
	key, err := findName("key", e.path[2], "agent", "model", "command")
	if err != nil {
		return err
	}
	w := s.Weights[name]
	switch key {
	case "agent":
		w.Agent, err = e.oneValue()
		w.Agent = strings.ToLower(w.Agent)
		w.Command = nil
	case "model":
		w.Model, err = e.oneValue()
	case "command":
		w.Agent = ""
		w.Command, err = e.words()
	}
	s.Weights = withEntry(s.Weights, name, w)
	return err
}

func (e entry) oneValue() (string, error) {
	if len(e.values) != 1 {
		return "", errors.New("takes one value")
	}
	return e.values[0], nil
}

func (e entry) words() ([]string, error) {
	if e.isList {
		return e.values, nil
	}
	return text.Words(e.values[0])
}

// pattern joins a list of patterns into one that matches any of them.
func (e entry) pattern() (string, error) {
	for _, v := range e.values {
		if _, err := regexp.Compile(v); err != nil {
			return "", errors.New(text.Escape(text.Clip(err.Error(), 200)))
		}
	}
	if len(e.values) < 2 {
		return strings.Join(e.values, ""), nil
	}
	return "(?:" + strings.Join(e.values, ")|(?:") + ")", nil
}
