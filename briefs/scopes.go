package briefs

import (
	"fmt"
	"slices"

	"github.com/wavedeck/wavedeck/internal/text"
)

// maxClashes limits the overlaps reported for one brief. If every brief of a full
// wave owns the same file, half a million pairs overlap.
const maxClashes = 5

// A claim is the set of files that one worker may change. The worker exists, or is in the wave.
type claim struct {
	name  string
	group string // rivals may share files
	scope
	at          *Position // where its owns were written; nil if it is not being checked
	after       []string
	ancestors   []*claim // its controllers, at any height
	descendants []*claim
	before      map[*claim]bool // the workers that are accepted before it starts; filled when first needed
}

type claims struct {
	all    []*claim
	byName map[string]*claim
}

func (cs *claims) add(c *claim) {
	cs.all = append(cs.all, c)
	cs.byName[c.name] = c
}

func (p *preflight) existingClaims() *claims {
	cs := &claims{byName: map[string]*claim{}}
	for _, w := range p.Workers {
		c := &claim{name: w.Name, group: w.Group, after: w.After}
		if w.ReservesScope {
			c.scope = p.tree.scope(w.Owns, w.Protect)
		}
		cs.add(c)
	}
	for i, w := range p.Workers {
		c := cs.all[i]
		parent := cs.byName[w.Parent]
		for parent != nil && !slices.Contains(c.ancestors, parent) {
			c.ancestors = append(c.ancestors, parent)
			parent.descendants = append(parent.descendants, c)
			parent = cs.byName[p.existing[parent.name].Parent]
		}
	}
	return cs
}

// precedes reports whether a is accepted before b starts. A controller's
// workers start after it does, and finish before it.
func (cs *claims) precedes(a, b *claim) bool {
	if b.before == nil {
		b.before = map[*claim]bool{}
		for todo := append([]*claim{b}, b.ancestors...); len(todo) > 0; todo = todo[1:] {
			for _, name := range todo[0].after {
				c := cs.byName[name]
				if c == nil || b.before[c] {
					continue
				}
				b.before[c] = true
				todo = append(todo, c)
				for _, child := range c.descendants {
					b.before[child] = true
				}
			}
		}
	}
	return b.before[a]
}

// mayShareFiles reports whether one worker controls the other, is its rival, or starts only after it is accepted.
func (cs *claims) mayShareFiles(a, b *claim) bool {
	if a.group != "" && a.group == b.group {
		return true
	}
	return slices.Contains(a.ancestors, b) || slices.Contains(b.ancestors, a) || cs.precedes(b, a) || cs.precedes(a, b)
}

func (p *preflight) checkOverlaps() {
	cs := p.existingClaims()
	var ancestors []*claim
	var damaged []string
	for i, w := range p.Workers {
		if w.IsDamaged {
			damaged = append(damaged, w.Name)
		}
		if w.Above {
			ancestors = append(ancestors, cs.all[i])
		}
	}
	for _, e := range p.wave {
		if e.Adopted {
			continue
		}
		at := e.at("owns")
		for _, name := range damaged {
			if len(e.Owns) > 0 {
				p.warn(at, "worker %q has a damaged record, and may own these files too; stop it, or mend its record", name)
			}
		}
		c := cs.byName[e.Name]
		if c == nil || e.Name != p.Pane {
			c = &claim{name: e.Name, group: e.Group, ancestors: ancestors}
			cs.add(c)
		}
		c.at = &at
		c.scope = p.tree.scope(e.Owns, e.Protect)
		c.after = slices.Concat(c.after, e.After)
		if e.review != nil {
			cs.byName[e.review.Name] = &claim{name: e.review.Name, after: []string{e.Name}}
		}
	}
	p.checkClaims(cs)
}

func (p *preflight) checkClaims(cs *claims) {
	for i, c := range cs.all {
		if c.at == nil || len(c.owns) == 0 {
			continue
		}
		refused, warned := 0, 0
		for j, other := range cs.all {
			// When two briefs overlap, the problem is reported for the later one only.
			comesLater := j >= i && other.at != nil
			if comesLater || refused == maxClashes {
				continue
			}
			o := p.tree.overlap(c.scope, other.scope, warned < maxClashes)
			if o == (Overlap{}) || cs.mayShareFiles(c, other) {
				continue
			}
			where := "not yet landed or stopped"
			if other.at != nil {
				where = other.at.String()
			}
			if o.SharedPath != "" {
				refused++
				p.refuse(*c.at, "owns of %q overlap those of %q (%s): both cover %s; "+
					"narrow one, or put one after the other", c.name, other.name, where, text.Quote(o.SharedPath))
			} else {
				warned++
				p.warn(*c.at, "owns of %q may overlap those of %q (%s): a new file could match both %s and %s",
					c.name, other.name, where, text.QuoteShort(o.A), text.QuoteShort(o.B))
			}
		}
		p.checkWithinAncestors(c)
	}
	if p.tree.err != nil {
		p.refuse(Position{}, "cannot list the repository's files: %v", p.tree.err)
	}
}

// checkWithinAncestors warns of a path that a worker owns and its controller does not.
func (p *preflight) checkWithinAncestors(c *claim) {
	for _, parent := range c.ancestors {
		for _, own := range c.owns {
			inside := parent.owns.match(own.text) || parent.owns.match(own.head+"/"+anyName)
			if len(parent.owns) > 0 && own.literal && !inside {
				p.report(*c.at, text.QuoteShort(own.glob), mistake{
					fmt.Sprintf("is outside the scope of %q, whose verdict would fail once this work lands there", parent.name), p.Settings.Strict,
				})
			}
		}
	}
}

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
