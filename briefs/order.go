package briefs

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
)

// resolveAfter turns what e is after into names of workers that will exist.
func (p *preflight) resolveAfter(e *entry) {
	var names []string
	unknown := 0
	for _, name := range e.After {
		name = strings.ToLower(name)
		if n, err := strconv.Atoi(name); err == nil {
			if i := slices.IndexFunc(p.Workers, func(w Existing) bool { return w.Number == n }); i >= 0 {
				name = p.Workers[i].Name
			}
		}
		w := p.existing[name]
		switch {
		case name == e.Name && e.values["after"].level == fromDefaults, slices.Contains(names, name):
			continue
		case w == nil && p.named[name] == nil:
			if unknown++; !e.Adopted && unknown <= maxDraftProblems {
				known := slices.AppendSeq(slices.Collect(maps.Keys(p.named)), maps.Keys(p.existing))
				slices.Sort(known)
				p.refuse(e.at("after"), "after: %s", text.Unknown("worker", name, slices.DeleteFunc(known, func(k string) bool { return k == e.Name })))
			}
			continue
		case w != nil && w.Above:
			p.refuse(e.at("after"), "after: %q cannot be accepted before its own workers are done", name)
		case w != nil && w.Stopped && !e.Adopted:
			p.warn(e.at("after"), "%q is stopped, so %q waits until it is resumed and accepted", name, e.Name)
		}
		names = append(names, name)
	}
	e.After = names
}

// order sorts the wave by its dependencies, and otherwise keeps it as given.
func (p *preflight) order() []*entry {
	for _, e := range p.wave {
		p.resolveAfter(e)
	}
	var sorted, path []*entry
	open, seen := map[*entry]bool{}, map[*entry]bool{}
	var visit func(e *entry)
	visit = func(e *entry) {
		if e.Subject != "" {
			e = p.named[e.Subject]
		}
		if open[e] {
			var names []string
			for _, step := range path[slices.Index(path, e):] {
				names = append(names, step.Name)
			}
			p.refuse(path[len(path)-1].at("after"), "after makes a cycle: %s -> %s", text.Clip(strings.Join(names, " -> "), 400), e.Name)
		}
		if seen[e] {
			return
		}
		seen[e], open[e], path = true, true, append(path, e)
		for _, name := range e.After {
			if before := p.named[name]; before != nil {
				visit(before)
			}
		}
		open[e], path = false, path[:len(path)-1]
		if sorted = append(sorted, e); e.review != nil {
			sorted = append(sorted, e.review)
		}
	}
	for _, e := range p.wave {
		visit(e)
	}
	return sorted
}
