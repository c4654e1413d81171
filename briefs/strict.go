package briefs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// A Question asks for a key that a brief leaves out.
type Question struct {
	Key      string
	Prompt   string
	Default  string // what an empty answer means; if empty too, the key stays unset
	Required bool   // under strict, pre-flight refuses the brief without it
}

// Questions lists what d and the settings leave out, to be asked under strict.
func (d *Draft) Questions(w RepoState) []Question {
	if d.unreadable {
		return nil
	}
	p := newPreflight(w)
	p.readDefaults()
	e := p.resolve(d)
	return e.questions(e.Notify)
}

func (e *entry) questions(owner string) []Question {
	all := []Question{
		{Key: "check", Prompt: "Which command proves that it finished?", Required: true},
		{Key: "owns", Prompt: "Which files may it change? (globs, with commas between)", Required: true},
		{
			Key: "weight", Prompt: "Is it critical? (needs-human if so, else needs-claude or cheap-ok)",
			Default: string(worker.WeightNeedsClaude), Required: true,
		},
		{Key: "interns", Prompt: "May it have interns, workers of its own?", Default: "no"},
		{Key: "auto-push", Prompt: "Should it auto-push its branch when done?", Default: "no"},
		{Key: "skills", Prompt: "Which skills must it use?"},
		{Key: "notify", Prompt: "Whom should it notify?", Default: owner, Required: true},
		{Key: "session-break", Prompt: "Take a break afterwards, ending the run?", Default: "no"},
	}
	return slices.DeleteFunc(all, func(q Question) bool { return !e.leavesOut(q.Key) })
}

// leavesOut reports whether the key applies to this kind of work and has no value.
func (e *entry) leavesOut(key string) bool {
	switch {
	case e.Kind.ReadOnly() && isAboutChanges(key):
		return false
	case key == "check":
		return len(e.Check) == 0
	case key == "owns":
		return len(e.Owns) == 0
	}
	return e.values[key].level == unstated
}

// Answer sets q's key in d. An error means that q should be asked again.
func (d *Draft) Answer(q Question, answer string) error {
	answer = cmp.Or(strings.TrimSpace(answer), q.Default)
	switch {
	case answer == "" && q.Required:
		return fmt.Errorf("%s must be stated", q.Key)
	case answer == "":
		return nil
	case q.Key == "weight" && (strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")):
		answer = string(worker.WeightNeedsHuman)
	case q.Key == "weight" && (strings.EqualFold(answer, "n") || strings.EqualFold(answer, "no")):
		answer = string(worker.WeightNeedsClaude)
	}
	k, err := findKey(q.Key)
	if err != nil {
		return err
	}
	v := value{items: []string{answer}, level: fromFlag, at: d.start()}
	if err := k.set(&Brief{}, v); err != nil {
		return fmt.Errorf("%s: %w", k.Name, err)
	}
	d.values[k.Name] = v
	return nil
}
