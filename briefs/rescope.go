package briefs

// A ScopeChange is what send may change in a worker's brief. An empty list changes nothing.
type ScopeChange struct {
	Owns  []string
	Check []string
}

// Rescope checks a change to the brief of an existing worker, which is among state.Workers. The worker may share
// files with its Parent; Existing.Above is not read.
//
// The result has one brief, with the new owns and checks in place of the old. If the new owns cover a critical path,
// that brief has weight needs-human, and the caller must ask a person.
func Rescope(b Brief, change ScopeChange, state RepoState) Result {
	p := newPreflight(state)
	e := &entry{Brief: b, draft: &Draft{File: "--owns"}}
	for name, items := range map[string][]string{"owns": change.Owns, "check": change.Check} {
		if len(items) == 0 {
			continue
		}
		key, _ := lookupKey(name)
		if err := key.set(&e.Brief, value{items: items}); err != nil {
			p.refuse(Position{File: "--" + name}, "%v", err)
		}
	}
	if len(change.Check) > 0 {
		p.vetCommands(Position{File: "--check"}, "check", e.Check)
	}
	if len(change.Owns) > 0 {
		p.raiseWeight(e)
		cs := p.existingClaims()
		if cs.byName[b.Name] == nil {
			cs.add(&claim{name: b.Name, after: b.After})
		}
		c := cs.byName[b.Name]
		c.scope = p.tree.scope(e.Owns, e.Protect)
		c.at = &Position{File: "--owns"}
		p.checkClaims(cs)
	}
	if len(p.Problems) == 0 {
		p.Briefs = []Brief{e.Brief}
	}
	return p.sortedResult()
}
