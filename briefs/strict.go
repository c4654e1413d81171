package briefs

import (
	"errors"
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/internal/ledger"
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
	if d.unread {
		return nil
	}
	p := newPreflight(w)
	p.readDefaults()
	e := p.resolve(d)
	return e.questions(e.Notify)
}

func (e *entry) questions(owner string) []Question {
	var qs []Question
	ask := func(missing bool, q Question) {
		if missing {
			qs = append(qs, q)
		}
	}
	unset := func(key string) bool { return e.values[key].level == unstated }
	writes := !e.Kind.ReadOnly()
	ask(writes && len(e.Check) == 0, Question{"check", "Which command proves that it finished?", "", true})
	ask(writes && len(e.Owns) == 0, Question{"owns", "Which files may it change? (globs, with commas between)", "", true})
	ask(unset("weight"), Question{"weight", "Is it critical? (needs-human if so, else needs-claude or cheap-ok)", string(ledger.WeightNeedsClaude), true})
	ask(unset("interns"), Question{"interns", "May it have interns, workers of its own?", "no", false})
	ask(writes && unset("auto-push"), Question{"auto-push", "Should it auto-push its branch when done?", "no", false})
	ask(unset("skills"), Question{"skills", "Which skills must it use?", "", false})
	ask(unset("notify"), Question{"notify", "Whom should it notify?", owner, true})
	ask(unset("session-break"), Question{"session-break", "Take a break afterwards, ending the run?", "no", false})
	return qs
}

// Answer sets q's key in d. An error means that q should be asked again.
func (d *Draft) Answer(q Question, answer string) error {
	if answer = strings.TrimSpace(answer); answer == "" {
		answer = q.Default
	}
	switch {
	case answer == "" && q.Required:
		return fmt.Errorf("%s must be stated", q.Key)
	case answer == "":
		return nil
	case q.Key == "weight" && (strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")):
		answer = string(ledger.WeightNeedsHuman)
	case q.Key == "weight" && (strings.EqualFold(answer, "n") || strings.EqualFold(answer, "no")):
		answer = string(ledger.WeightNeedsClaude)
	}
	k, unknown := findKey(q.Key)
	if unknown != "" {
		return errors.New(unknown)
	}
	v := value{items: []string{answer}, level: fromFlag, at: d.start()}
	if err := k.set(&Brief{}, v); err != nil {
		return fmt.Errorf("%s: %w", k.Name, err)
	}
	d.values[k.Name] = v
	return nil
}
