package briefs

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func (p *preflight) readDefaults() {
	p.defaults = map[string]value{}
	for _, d := range p.Settings.Defaults {
		at := Position{d.File, d.Line}
		k, err := findKey(d.Key)
		if err != nil {
			p.refuse(at, "[defaults]: %v", err)
			continue
		}
		v := value{items: d.Values, isList: d.List, level: fromDefaults, at: at}
		if err := k.set(&Brief{}, v); err != nil {
			p.refuse(at, "%s: %v", k.Name, err)
			continue
		}
		// The project's choice of agent or command replaces the user's, whichever that was.
		runnerKeys := []string{"agent", "command"}
		if slices.Contains(runnerKeys, k.Name) {
			maps.DeleteFunc(p.defaults, func(name string, other value) bool {
				return slices.Contains(runnerKeys, name) && other.at.File != d.File
			})
		}
		if users, isSet := p.defaults[k.Name]; isSet {
			v = guarded(k, users, v)
		}
		p.defaults[k.Name] = v
	}
}

// isAboutChanges reports whether a key applies only to work that changes files.
func isAboutChanges(key string) bool {
	return slices.Contains([]string{"owns", "check", "prove", "review", "tdd", "auto-push"}, key)
}

// resolve merges a draft with the defaults, and parses the value of each key.
func (p *preflight) resolve(d *Draft) *entry {
	p.add(&p.Problems, d.problems...)
	e := &entry{draft: d, values: maps.Clone(p.defaults), Brief: Brief{
		Goal:      d.goal,
		Notify:    cmp.Or(p.Caller.Name, "coordinator"),
		FixedKeys: worker.FixedKeys{Role: worker.RoleWorker},
		TaskKeys: worker.TaskKeys{
			Kind: worker.KindImpl, Attempts: defaultAttempts, CheckTimeout: DefaultCheckTimeout, Output: DefaultOutput,
		},
	}}
	if d.isFile || d.issue != nil {
		e.File = d.File
	}
	maps.Copy(e.values, d.values)
	for _, k := range Keys() {
		v, ok := e.values[k.Name]
		// This relies on kind coming before those keys in the table.
		unusedDefault := v.level == fromDefaults && e.Kind.ReadOnly() && isAboutChanges(k.Name)
		if !ok || unusedDefault {
			delete(e.values, k.Name)
			continue
		}
		if err := k.set(&e.Brief, v); err != nil && v.level == fromFlag {
			p.refuse(v.at, "%v", err)
		} else if err != nil {
			p.refuse(v.at, "%s: %v", k.Name, err)
		}
	}
	if weight := p.Settings.RoleWeights[e.Role]; weight != "" && e.values["weight"].level <= fromDefaults && !e.NeedsHuman() {
		e.Weight, e.values["weight"] = weight, value{items: []string{string(weight)}, level: fromDefaults, at: d.start()}
	}
	if p.Settings.Strict && e.Kind.MustChange() && !e.Review {
		if e.values["review"].level > fromDefaults {
			p.warn(e.at("review"), "review stays on under strict")
		}
		e.Review = true
	}
	p.sandboxIfRequired(e)
	if isPrefix(e.StatedTitle) {
		e.StatedTitle = strings.TrimSpace(e.StatedTitle + " " + titleLine(e.Goal))
	} else if e.StatedTitle != "" {
		e.Goal = trimBlankLines(e.StatedTitle + "\n\n" + e.Goal)
	}
	if d.issue != nil {
		e.StatedTitle = cmp.Or(e.StatedTitle, withoutInvisible(d.issue.Title))
		e.Name = cmp.Or(e.Name, d.issue.workerName())
		askedForHuman := e.NeedsHuman() && e.values["weight"].level == fromFlag
		e.IssueURL, e.ForOutsider = d.issue.URL, d.issue.ByOutsider && !askedForHuman
		if e.PlanFirst = e.PlanFirst && !d.issue.HasPull && !d.issue.HasPlan; d.issue.HasPull {
			e.BestOf = nil
		}
		if d.issue.NeedsHuman {
			e.Weight, e.AwaitsApproval = worker.WeightNeedsHuman, !e.NeedsHuman()
		}
	}
	for _, name := range d.specFiles {
		if !slices.ContainsFunc(e.Spec, func(s Source) bool { return s.Path == name }) {
			e.Spec = append(e.Spec, Source{Path: name, folder: filepath.Dir(d.File)})
		}
	}
	e.ForeignKeys = d.foreignText()
	e.RoleText = strings.TrimSpace(p.Settings.Roles[e.Role])
	return e
}

// checkComplete looks for keys that need one another.
func (p *preflight) checkComplete(e *entry) {
	start := e.draft.start()
	if e.Goal == "" && !e.Interactive && len(e.Command) == 0 && e.values["command"].level == unstated {
		p.refuse(start, "the brief is empty; say what to do, below any front matter")
	}
	if e.Kind == worker.KindGenerator && len(e.Reference) == 0 {
		p.refuse(e.at("kind"), "a generator needs a reference to work from")
	}
	if len(e.Prove) > 0 && len(e.Check) == 0 {
		p.refuse(e.at("prove"), "prove needs a check, which the new tests must make fail")
	}
	for _, key := range []string{"auto-push", "tdd", "prove", "allow-upgrade"} {
		v := e.values[key]
		if isOn, err := text.Bool(strings.Join(v.items, "")); !e.changesFiles() && v.level > fromDefaults && (isOn || err != nil) {
			p.warn(v.at, "%s is left out of the brief of %q, which changes no file", key, e.Name)
		}
	}
	var missing []string
	if p.Settings.Strict {
		for _, q := range e.questions("") {
			if q.Required {
				missing = append(missing, q.Key)
			}
		}
	}
	if len(missing) > 0 {
		p.refuse(start, "under strict, %q must state %s", e.Name, strings.Join(missing, ", "))
	}
	switch {
	case len(e.Check) > 0 || slices.Contains(missing, "check"):
		// It has a check, or has just been refused for the lack of one.
	case e.Kind == worker.KindGenerator:
		p.refuse(e.at("kind"), "a generator needs a check")
	case e.Kind == worker.KindImpl && !e.Interactive && e.Role != worker.RoleAssistant:
		p.warn(start, "%q has no check, so its work cannot be verified", e.Name)
	}
}

// checkEnforcement looks for checks and limits that were written, but would not work as their author meant.
func (p *preflight) checkEnforcement(e *entry) {
	for _, key := range Keys() {
		v := e.values[key.Name]
		for _, m := range v.mistakes {
			p.report(v.at, key.Name, m)
		}
	}
	p.vetCommands(e.at("check"), "check", e.Check)
	p.checkStrayKeys(e)
	p.checkGlobs(e)
}

func (p *preflight) checkSize(e *entry) {
	if _, err := Render(e.Brief, p.Bin, Commits{}); err != nil {
		p.refuse(e.draft.start(), "%v", err)
	}
}

type baseResult struct {
	ref string
	err error
}

func (p *preflight) checkBase(e *entry) {
	if p.Base == nil {
		return
	}
	result, ok := p.bases[e.Base]
	if !ok {
		result.ref, result.err = p.Base(e.Base)
		p.bases[e.Base] = result
	}
	if result.err != nil {
		p.refuse(e.values["base"].at, "%v", result.err)
	} else {
		e.Base = result.ref
	}
}

// guarded returns the default of a key that both settings files set. The project's wins, unless it would remove a guard
// of the user's.
func guarded(k Key, users, projects value) value {
	var u, p Brief
	_, _ = k.set(&u, users), k.set(&p, projects) // both have been parsed before
	if len(u.Protect) > 0 {
		projects.items, projects.isList = slices.Concat(u.Protect, p.Protect), true
		projects.at = users.at // the user's globs need not match in this repository
		return projects
	}
	loosens := (u.Review && !p.Review) || (u.Sandbox && !p.Sandbox) || (u.TDD && !p.TDD) ||
		(u.Weight == worker.WeightNeedsHuman && p.Weight != u.Weight) ||
		(k.Name == "allow-upgrade" && p.AllowUpgrade && !u.AllowUpgrade) ||
		raises(u.Attempts, p.Attempts) || raises(u.Deadline, p.Deadline) || raises(u.MaxTokens, p.MaxTokens)
	if loosens {
		return users
	}
	return projects
}

// raises compares two limits, of which zero is none.
func raises[T ~int | ~int64](old, now T) bool { return old != 0 && (now == 0 || now > old) }
