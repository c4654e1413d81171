package briefs

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

func (p *preflight) readDefaults() {
	p.defaults = map[string]value{}
	for _, d := range p.Settings.Defaults {
		at := Position{d.File, d.Line}
		k, unknown := findKey(d.Key)
		if unknown != "" {
			p.refuse(at, "[defaults]: %s", unknown)
			continue
		}
		v := value{items: d.Values, exact: d.List, level: fromDefaults, at: at}
		if err := k.set(&Brief{}, v); err != nil {
			p.refuse(at, "%s: %v", k.Name, err)
			continue
		}
		// The project's choice of agent or command replaces the user's, whichever that was.
		for _, runner := range []string{"agent", "command"} {
			if (k.Name == "agent" || k.Name == "command") && p.defaults[runner].at.File != d.File {
				delete(p.defaults, runner)
			}
		}
		p.defaults[k.Name] = v
	}
}

// resolve gives each key its type and its winning value.
func (p *preflight) resolve(d *Draft) *entry {
	p.add(&p.Problems, d.problems...)
	e := &entry{draft: d, values: maps.Clone(p.defaults), Brief: Brief{
		Goal:      d.goal,
		Notify:    cmp.Or(p.Caller.Owner, p.Caller.Name, "coordinator"),
		FixedKeys: ledger.FixedKeys{Role: ledger.RoleWorker},
		TaskKeys:  ledger.TaskKeys{Kind: ledger.KindImpl, Attempts: defaultAttempts, CheckTimeout: DefaultCheckTimeout, Output: DefaultOutput},
	}}
	if d.named {
		e.File = d.File
	}
	maps.Copy(e.values, d.values)
	for _, k := range Keys() {
		v, ok := e.values[k.Name]
		// The project's defaults for changing files mean nothing to work that changes none.
		if !ok || v.level == fromDefaults && e.Kind.ReadOnly() && slices.Contains([]string{"owns", "check", "prove", "review", "tdd", "auto-push"}, k.Name) {
			delete(e.values, k.Name)
			continue
		}
		if err := k.set(&e.Brief, v); err != nil && v.level == fromFlag {
			p.refuse(v.at, "%v", err)
		} else if err != nil {
			p.refuse(v.at, "%s: %v", k.Name, err)
		}
	}
	if p.Settings.Strict && e.Kind == ledger.KindImpl && !e.Review {
		if e.values["review"].level > fromDefaults {
			p.warn(e.at("review"), "review stays on under strict")
		}
		e.Review = true
	}
	e.RoleText = strings.TrimSpace(p.Settings.Roles[string(e.Role)])
	return e
}

// checkComplete looks for keys that need one another.
func (p *preflight) checkComplete(e *entry) {
	start := e.draft.start()
	if e.Goal == "" && len(e.Command) == 0 && e.values["command"].level == unstated {
		p.refuse(start, "the brief is empty; say what to do, below any front matter")
	}
	if e.Kind == ledger.KindGenerator && len(e.Reference) == 0 {
		p.refuse(e.at("kind"), "a generator needs a reference to work from")
	}
	if len(e.Prove) > 0 && len(e.Check) == 0 {
		p.refuse(e.at("prove"), "prove needs a check, which the new tests must make fail")
	}
	p.checkSpaces(e)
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
	case e.Kind == ledger.KindGenerator:
		p.refuse(e.at("kind"), "a generator needs a check")
	case e.Kind == ledger.KindImpl && e.Role != ledger.RoleAssistant:
		p.warn(start, "%q has no check, so its done cannot be verified", e.Name)
	}
}

// checkSpaces looks for `protect: a b`, which is one name and protects neither.
func (p *preflight) checkSpaces(e *entry) {
	for i, globs := range [][]string{e.Owns, e.Protect, e.Prove} {
		for _, glob := range globs {
			exists := func(x *pattern) bool { return len(p.tree.matches(x)) > 0 }
			if strings.ContainsAny(glob, " \u00a0") && !slices.ContainsFunc(p.tree.scope([]string{glob}, nil).owns, exists) {
				p.warn(e.at([]string{"owns", "protect", "prove"}[i]), "%s is one glob, and matches no file; put commas between several", quote(glob))
			}
		}
	}
}

// pairReview adds the worker that reviews e.
func (p *preflight) pairReview(e *entry) {
	if !e.Review {
		return
	}
	if len(ReviewName(e.Name)) > maxName {
		p.refuse(e.at("name"), "%q leaves no room for -review in %d characters", e.Name, maxName)
		return
	}
	goal := "Review the work of " + text.Quote(e.Name) + "."
	if e.Goal != "" {
		goal += " Judge it by what it was asked, and do not carry that out yourself.\n\n" + quoted("What it was asked", e.Goal)
	}
	if len(e.Check) > 0 {
		goal += "\n\n" + quoted("Its checks", strings.Join(e.Check, "\n"))
	}
	r := &entry{draft: e.draft, values: e.values, Brief: Brief{
		Name:      ReviewName(e.Name),
		Goal:      goal,
		File:      e.File,
		Subject:   e.Name,
		Notify:    e.Notify,
		Spec:      e.Spec,
		Reference: e.Reference,
		Evidence:  e.Evidence,
		Context:   e.Context,
		RoleText:  strings.TrimSpace(p.Settings.Roles[string(ledger.RoleWorker)]),
		FixedKeys: ledger.FixedKeys{Role: ledger.RoleWorker, Agent: e.Agent, Model: e.Model, PermissionMode: e.PermissionMode, Args: e.Args, Command: e.Command, Base: e.Base},
		TaskKeys:  ledger.TaskKeys{Kind: ledger.KindReview, Weight: ledger.WeightNeedsClaude, Attempts: e.Attempts, CheckTimeout: e.CheckTimeout, Output: e.Output},
	}}
	if e.Weight == ledger.WeightNeedsHuman {
		r.Weight = ledger.WeightNeedsHuman
	}
	w := p.Settings.Weights[string(r.Weight)]
	if len(w.Command) > 0 || w.Agent != "" && w.Agent != e.Agent {
		r.Agent, r.Command, r.Model, r.Args = w.Agent, w.Command, "", nil
	}
	if len(r.Command) == 0 {
		r.Model = cmp.Or(w.Model, r.Model)
	} else {
		r.PermissionMode = ""
	}
	e.review = r
	p.claim(r)
}

func (p *preflight) checkSize(e *entry) {
	if _, err := Render(e.Brief, p.Bin, Commits{}); err != nil {
		p.refuse(e.draft.start(), "%v", err)
	}
}

type baseAnswer struct {
	ref string
	err error
}

func (p *preflight) checkBase(e *entry) {
	if p.Base == nil {
		return
	}
	a, ok := p.bases[e.Base]
	if !ok {
		a.ref, a.err = p.Base(e.Base)
		p.bases[e.Base] = a
	}
	if a.err != nil {
		p.refuse(e.values["base"].at, "%v", a.err)
	} else {
		e.Base = a.ref
	}
}
