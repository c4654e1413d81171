package settings

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
)

// A risk says what a key of a project's file can do to a user who did not write it.
type risk int

const (
	runs     risk = iota // it runs or chooses a command
	loosens              // it runs nothing, but gives a right or switches a guard off
	harmless             // it needs no approval
)

// riskOf is the one table of what needs approval. A key that is missing from it counts as a command.
func (s *Settings) riskOf(file string, e entry) risk {
	switch {
	case e.is("critical", "strict", "detach-key", "branch-prefix", "post-comments", "roles.*", "roles.*.text", "weights.*.model"),
		e.is("sandbox.*", "machines.*.*"), // a project's file can only tighten the one, and may not set the other
		e.isDefault("name", "title", "interactive", "model", "sandbox", "base", "branch", "dir", "kind", "protect", "after",
			"review", "plan-first", "notify", "skills", "tdd", "allow-upgrade", "session-break", "attempts", "deadline", "max-tokens",
			"check-timeout", "output"):
		return harmless
	case e.is("hooks"):
		return loosensIf(!e.isTrue())
	case e.isDefault("interns", "auto-push"):
		return loosensIf(e.isTrue())
	case e.isDefault("role"):
		return loosensIf(!e.says("worker"))
	case e.isDefault("owns", "prove"):
		return loosensIf(s.usersDefault(e.path[1]) != nil)
	case e.is("context"), e.isDefault("spec", "reference", "evidence"):
		return loosensIf(e.namesFileOutside(filepath.Dir(file)))
	case e.isDefault("permission-mode") && ModeRank(e.joined()) < ModeRank("auto"):
		return loosensIf(s.loosensUsersMode(e))
	case (e.isDefault("weight") || e.is("roles.*.weight")) && e.says("needs-human"), e.isDefault("best-of") && e.isNumber():
		return harmless
	case e.is("reviewers"), e.joined() == "":
		return loosens
	}
	return runs
}

func loosensIf(condition bool) risk {
	if condition {
		return loosens
	}
	return harmless
}

// ModeRank orders the permission modes by how much an agent may do unasked. An unknown mode ranks as a bypass.
func ModeRank(mode string) int {
	for rank, modes := range [][]string{{"plan"}, {"", "default", "manual"}, {"dontask", "acceptedits"}, {"auto"}} {
		if slices.Contains(modes, strings.ToLower(strings.TrimSpace(mode))) {
			return rank
		}
	}
	return 4
}

func (s *Settings) loosensUsersMode(e entry) bool {
	users := s.usersDefault("permission-mode")
	return users != nil && e.isDefault("permission-mode") && ModeRank(e.joined()) > ModeRank(strings.Join(users.Values, ""))
}

func (s *Settings) usersDefault(key string) *Default {
	at := slices.IndexFunc(s.Defaults, func(d Default) bool { return !IsProjectFile(d.File) && text.SameKey(d.Key, key) })
	if at < 0 {
		return nil
	}
	return &s.Defaults[at]
}

// is reports whether the entry has one of the keys, in which "*" stands for any part.
func (e entry) is(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		return slices.EqualFunc(strings.Split(key, "."), e.path, func(a, b string) bool { return a == "*" || text.SameKey(a, b) })
	})
}

func (e entry) isDefault(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return e.is("defaults." + key) })
}

func (e entry) joined() string { return strings.TrimSpace(strings.Join(e.values, "")) }

func (e entry) says(word string) bool { return text.SameKey(e.joined(), word) }

func (e entry) isNumber() bool {
	_, err := strconv.Atoi(e.joined())
	return err == nil
}

// namesFileOutside also tries each part between commas, as a list of files may be written so.
func (e entry) namesFileOutside(checkout string) bool {
	names := slices.Concat(e.values, strings.FieldsFunc(strings.Join(e.values, ","), func(r rune) bool { return r == ',' || r == '\n' }))
	return slices.ContainsFunc(names, func(name string) bool { return leadsOutOf(checkout, strings.TrimSpace(name)) })
}

// A Pending is a command, or another value of the project's file, that has no effect until it is approved.
type Pending struct {
	Position
	Key    string // safe to print
	Values []string
	IsList bool
	// Runs means that it runs or chooses a command. Nothing is dispatched while such a setting is pending.
	Runs bool
	// OverridesUser means that it loosens the user's own settings, and so needs approval whoever wrote it.
	OverridesUser bool

	canonicalKey string
}

// ID returns the text that an approval is of.
func (p Pending) ID() string { return fmt.Sprintf("%q %t %q", p.canonicalKey, p.IsList, p.Values) }

// Value spells the value in full, with nothing that a terminal would hide.
func (p Pending) Value() string {
	if !p.Runs && !p.IsList && (slices.Equal(p.Values, []string{"true"}) || slices.Equal(p.Values, []string{"false"})) {
		return p.Values[0]
	}
	var quoted []string
	for _, value := range p.Values {
		quoted = append(quoted, strconv.Quote(value))
	}
	if p.IsList {
		return "[" + strings.Join(quoted, ", ") + "]"
	}
	return strings.Join(quoted, "")
}

// TurnsHooksOff reports whether approving it skips the user's git hooks.
func (p Pending) TurnsHooksOff() bool { return text.SameKey(p.Key, "hooks") }

// IsIn reports whether another version of the settings file has the same text under the same key.
func (p Pending) IsIn(file string) bool {
	doc, err := text.Read(strings.NewReader(file), text.MaxDocument, "a settings file")
	if err != nil {
		return p.isAnywhereIn(file)
	}
	for e, err := range entries(doc) {
		if err != nil {
			return p.isAnywhereIn(doc) // mending a file's syntax does not make its commands one's own
		}
		if slices.ContainsFunc(e.texts(""), func(other Pending) bool { return other.ID() == p.ID() }) {
			return true
		}
	}
	return false
}

func (p Pending) isAnywhereIn(doc string) bool {
	unquoted := strings.NewReplacer(`\`, "", `"`, "", "'", "")
	doc = unquoted.Replace(doc)
	return !slices.ContainsFunc(p.Values, func(value string) bool { return !strings.Contains(doc, unquoted.Replace(value)) })
}

// texts returns what is approved separately: each command of a list of commands, or else the whole value.
func (e entry) texts(file string) (texts []Pending) {
	whole := Pending{Position: Position{file, e.line}, Key: e.name(), Values: e.values, IsList: e.isList, canonicalKey: e.canonicalName()}
	if !e.is("deps", "setup", "teardown", "defaults.check", "reviewers") || len(e.values) == 0 {
		return []Pending{whole}
	}
	for _, value := range e.values {
		whole.Values, whole.IsList = []string{value}, false
		texts = append(texts, whole)
	}
	return texts
}

// holdBack reports whether a key must wait for approval, and if so adds it to Pending.
func (s *Settings) holdBack(file string, e entry, isApproved func(id string) bool) bool {
	if !IsProjectFile(file) {
		return false
	}
	risk := s.riskOf(file, e)
	if risk == harmless {
		return false
	}
	before := len(s.Pending)
	for _, p := range e.texts(file) {
		if p.Runs, p.OverridesUser = risk == runs, s.loosensUsersMode(e); !isApproved(p.ID()) {
			s.Pending = append(s.Pending, p)
		}
	}
	return len(s.Pending) > before
}

// HasPendingCommands reports whether a setting that runs or chooses a command waits for approval.
func (s Settings) HasPendingCommands() bool {
	return slices.ContainsFunc(s.Pending, func(p Pending) bool { return p.Runs })
}

// keepsUsersHooks reports whether a project's key would turn off the hooks that the user's own file turns on.
func (s *Settings) keepsUsersHooks(file string, e entry) bool {
	if !e.is("hooks") {
		return false
	}
	on, err := e.boolean()
	if !IsProjectFile(file) {
		s.userWantsHooks = on
		return false
	}
	return s.userWantsHooks && !on && err == nil
}
