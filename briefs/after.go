package briefs

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
)

// resolveAfter replaces the numbers in e.After with names, and checks that each worker will exist.
func (p *preflight) resolveAfter(e *entry) {
	var names []string
	unknown := 0
	for _, name := range p.withGroupsExpanded(e) {
		if n, err := strconv.Atoi(strings.TrimPrefix(name, "#")); err == nil {
			if i := slices.IndexFunc(p.Workers, func(w Existing) bool { return w.Number == n }); i >= 0 {
				name = p.Workers[i].Name
			}
		}
		w := p.existing[name]
		defaultNamesItself := name == e.Name && e.values["after"].level == fromDefaults
		switch {
		case defaultNamesItself, slices.Contains(names, name):
			continue
		case w == nil && p.byName[name] == nil && e.draft.skipped[name]:
			continue
		case w == nil && p.byName[name] == nil:
			unknown++
			if !e.Adopted && unknown <= maxDraftProblems {
				known := slices.AppendSeq(slices.Collect(maps.Keys(p.byName)), maps.Keys(p.existing))
				slices.Sort(known)
				known = slices.DeleteFunc(known, func(k string) bool { return k == e.Name })
				p.refuse(e.at("after"), "after: %s", text.Unknown("worker", name, known))
			}
			continue
		case w != nil && w.Above:
			p.refuse(e.at("after"), "after: %q cannot be accepted before its own workers are done", name)
		case w != nil && w.Stopped && w.Group == "" && !e.Adopted:
			p.warn(e.at("after"), "%q is stopped, so %q waits until it is resumed and accepted", name, e.Name)
		}
		names = append(names, name)
	}
	e.After = names
}

// withGroupsExpanded returns e.After in lower case, with each best-of group replaced by its workers.
func (p *preflight) withGroupsExpanded(e *entry) (names []string) {
	for _, name := range e.After {
		name = strings.ToLower(name)
		switch rivals := p.groups[name]; {
		case name == e.Group && e.values["after"].level == fromDefaults:
		case len(rivals) > 0 && p.byName[name] == nil:
			names = append(names, rivals...)
		default:
			names = append(names, name)
		}
	}
	return names
}

// sortWave puts each brief after those that it depends on, and otherwise keeps the order in which they were given.
func (p *preflight) sortWave() []*entry {
	for _, e := range p.wave {
		p.resolveAfter(e)
	}
	var sorted, path []*entry
	onPath, seen := map[*entry]bool{}, map[*entry]bool{}
	var visit func(e *entry)
	visit = func(e *entry) {
		if e.Subject != "" {
			e = p.byName[e.Subject]
		}
		if onPath[e] {
			var names []string
			for _, step := range path[slices.Index(path, e):] {
				names = append(names, step.Name)
			}
			cycle := text.Clip(strings.Join(names, " -> "), 400)
			p.refuse(path[len(path)-1].at("after"), "after makes a cycle: %s -> %s", cycle, e.Name)
		}
		if seen[e] {
			return
		}
		seen[e] = true
		onPath[e] = true
		path = append(path, e)
		for _, name := range e.After {
			if before := p.byName[name]; before != nil {
				visit(before)
			}
		}
		onPath[e] = false
		path = path[:len(path)-1]
		sorted = append(sorted, e)
		if e.review != nil {
			sorted = append(sorted, e.review)
		}
	}
	for _, e := range p.wave {
		visit(e)
	}
	return sorted
}
