package briefs

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

const maxRivals = 10

// parseBestOf returns the agent of each worker. For a number, each is "", which stands for the brief's own.
func parseBestOf(v value) ([]string, error) {
	var agents []string
	for _, item := range v.items {
		names, err := parseNames(value{items: []string{item}})
		if err != nil {
			return nil, err
		}
		agents = append(agents, names...)
	}
	if len(agents) == 1 {
		count, err := strconv.Atoi(agents[0])
		if err != nil || count < 1 || count > maxRivals {
			return nil, fmt.Errorf("takes a number up to %d, or a list of two or more agents", maxRivals)
		}
		if count == 1 {
			return nil, nil
		}
		return make([]string, count), nil
	}
	if len(agents) > maxRivals {
		return nil, fmt.Errorf("takes at most %d agents", maxRivals)
	}
	errs := make([]error, len(agents))
	for i, agent := range agents {
		agents[i], errs[i] = parseLowerWord(agent)
	}
	return agents, errors.Join(errs...)
}

// reserveRivals makes a brief with best-of into the entries NAME-1, NAME-2 and so on, and reserves their names.
func (p *preflight) reserveRivals(e *entry) {
	w := p.existing[e.Name]
	isTaken := p.byName[e.Name] != nil || p.groupsInWave[e.Name] || (w != nil && !w.Pruned)
	switch {
	case p.Pane != "":
		p.refuse(e.at("best-of"), "best-of starts new workers, so it does not go with --pane")
	case isTaken:
		p.refuse(e.at("name"), "the name %q is in use; choose another", e.Name)
	case len(e.Name) > maxName-len("-10"):
		p.refuse(e.at("name"), "%q leaves no room for a number in %d characters", e.Name, maxName)
	}
	p.groupsInWave[e.Name], p.groups[e.Name] = true, nil
	for i, agent := range e.BestOf {
		suffix := "-" + strconv.Itoa(i+1)
		rival := &entry{Brief: e.Brief, draft: e.draft, values: e.values}
		rival.Group, rival.Name, rival.BestOf, rival.rivalAgent = e.Name, e.Name+suffix, nil, agent
		rival.After = slices.Clone(e.After)
		if e.Branch != "" {
			rival.Branch += suffix
		}
		p.reserveName(rival)
		e.rivals = append(e.rivals, rival)
		p.groups[e.Name] = append(p.groups[e.Name], rival.Name)
	}
}

// checkRivalsLeft refuses to start new rivals beside one that was stopped.
func (p *preflight) checkRivalsLeft(e *entry) {
	startsSome := slices.ContainsFunc(e.rivals, func(rival *entry) bool { return !rival.Adopted })
	for _, rival := range e.rivals {
		if w := p.existing[rival.Name]; startsSome && rival.Adopted && rival.StandsFor == 0 && w.Stopped {
			p.refuse(e.at("name"), "%q is left from an earlier try at this brief; remove it with prune --discard --apply", w.Name)
		}
	}
}

// withRivals returns the wave with each best-of brief replaced by its workers.
func withRivals(wave []*entry) (all []*entry) {
	for _, e := range wave {
		if len(e.rivals) == 0 {
			all = append(all, e)
		}
		all = append(all, e.rivals...)
	}
	return all
}
