package briefs

import (
	"cmp"
	"slices"

	"github.com/wavedeck/wavedeck/internal/text"
)

// maxClashes bounds what is said of one brief: a wave whose briefs all own the
// same file has half a million pairs.
const maxClashes = 5

// A claim is a worker's hold on files, existing or about to be.
type claim struct {
	name string
	scope
	at       *Position // where a claim under test was written; nil for the others
	after    []string
	above    []*claim // its controllers, at any height
	children []*claim
	before   map[*claim]bool // those accepted before it can start, once needed
}

type claims struct {
	all    []*claim
	byName map[string]*claim
}

func (p *preflight) existingClaims() claims {
	cs := claims{byName: map[string]*claim{}}
	for _, w := range p.Workers {
		c := &claim{name: w.Name, after: w.After}
		if w.ReservesScope {
			c.scope = p.tree.scope(w.Owns, w.Protect)
		}
		cs.all, cs.byName[w.Name] = append(cs.all, c), c
	}
	for i, w := range p.Workers {
		c := cs.all[i]
		for parent := cs.byName[w.Parent]; parent != nil && !slices.Contains(c.above, parent); parent = cs.byName[p.existing[parent.name].Parent] {
			c.above, parent.children = append(c.above, parent), append(parent.children, c)
		}
	}
	return cs
}

// precedes reports whether a is accepted before b starts. A controller's
// workers start after it does, and finish before it.
func (cs claims) precedes(a, b *claim) bool {
	if b.before == nil {
		b.before = map[*claim]bool{}
		for todo := append([]*claim{b}, b.above...); len(todo) > 0; todo = todo[1:] {
			for _, name := range todo[0].after {
				c := cs.byName[name]
				if c == nil || b.before[c] {
					continue
				}
				b.before[c], todo = true, append(todo, c)
				for _, child := range c.children {
					b.before[child] = true
				}
			}
		}
	}
	return b.before[a]
}

func (cs claims) apart(a, b *claim) bool {
	return slices.Contains(a.above, b) || slices.Contains(b.above, a) || cs.precedes(b, a) || cs.precedes(a, b)
}

func (p *preflight) checkOverlaps() {
	cs := p.existingClaims()
	var above []*claim
	for i, w := range p.Workers {
		if w.Above {
			above = append(above, cs.all[i])
		}
	}
	for _, e := range p.wave {
		if e.Adopted {
			continue
		}
		at := e.at("owns")
		c := cs.byName[e.Name]
		if c == nil || e.Name != p.Pane {
			c = &claim{name: e.Name, above: above}
			cs.all, cs.byName[e.Name] = append(cs.all, c), c
		}
		c.scope, c.at, c.after = p.tree.scope(e.Owns, e.Protect), &at, slices.Concat(c.after, e.After)
		if e.review != nil {
			cs.byName[e.review.Name] = &claim{name: e.review.Name, after: []string{e.Name}}
		}
	}
	p.checkClaims(cs)
}

func (p *preflight) checkClaims(cs claims) {
	for i, c := range cs.all {
		if c.at == nil || len(c.owns) == 0 {
			continue
		}
		refused, warned := 0, 0
		for j, other := range cs.all {
			// Of two briefs that clash, the later one is told.
			if j >= i && other.at != nil || refused == maxClashes {
				continue
			}
			o := p.tree.overlap(c.scope, other.scope, warned < maxClashes)
			if o == (Overlap{}) || cs.apart(c, other) {
				continue
			}
			where := "not yet landed or stopped"
			if other.at != nil {
				where = other.at.String()
			}
			if o.Witness != "" {
				refused++
				p.refuse(*c.at, "owns of %q overlap those of %q (%s): both cover %s; narrow one, or put one after the other", c.name, other.name, where, text.Quote(o.Witness))
			} else {
				warned++
				p.warn(*c.at, "owns of %q may overlap those of %q (%s): a new file could match both %s and %s", c.name, other.name, where, quote(o.A), quote(o.B))
			}
		}
		for _, parent := range c.above {
			for _, own := range c.owns {
				if len(parent.owns) > 0 && own.literal && !parent.owns.match(own.text) && !parent.owns.match(own.head+"/\x00") {
					p.warn(*c.at, "%s is outside the scope of %q, which would fail its verdict with it", quote(own.glob), parent.name)
				}
			}
		}
	}
	if p.tree.err != nil {
		p.refuse(Position{}, "cannot list the repository's files: %v", p.tree.err)
	}
}

// ScopeChange is what send may alter in a worker's brief. An empty list alters nothing.
type ScopeChange struct {
	Owns  []string
	Check []string
}

// Rescope pre-flights a change to b, which is among w.Workers; Parent, not Above,
// says whose scope it may nest in. The result's one
// brief has the new owns and checks in place of the old, and weighs needs-human
// if they take in a critical path: the caller must then ask a person.
func Rescope(b Brief, change ScopeChange, w RepoState) Result {
	p := newPreflight(w)
	e := &entry{Brief: b, draft: &Draft{File: "--owns"}}
	for name, items := range map[string][]string{"owns": change.Owns, "check": change.Check} {
		if len(items) == 0 {
			continue
		}
		k, _ := findKey(name)
		if err := k.set(&e.Brief, value{items: items}); err != nil {
			p.refuse(Position{File: "--" + name}, "%v", err)
		}
	}
	if len(change.Owns) > 0 {
		p.weigh(e)
		cs := p.existingClaims()
		c := cmp.Or(cs.byName[b.Name], &claim{name: b.Name, after: b.After})
		if cs.byName[b.Name] == nil {
			cs.all = append(cs.all, c)
		}
		c.scope, c.at = p.tree.scope(e.Owns, e.Protect), &Position{File: "--owns"}
		p.checkClaims(cs)
	}
	if len(p.Problems) == 0 {
		p.Briefs = []Brief{e.Brief}
	}
	return p.sorted()
}
