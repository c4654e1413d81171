package gate

import (
	"slices"

	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// expandGroups replaces the name of each best-of group by the names of its workers. It returns those groups too.
func expandGroups(l *ledger.Ledger, names []string) (expanded []string, groups []worker.Group, err error) {
	if len(SplitNames(names)) == 0 {
		return names, nil, nil
	}
	dirs, err := l.WorkerDirs()
	if err != nil {
		return nil, nil, err
	}
	for _, name := range SplitNames(names) {
		var members []*ledger.Worker
		if slices.ContainsFunc(dirs, func(dir ledger.WorkerDir) bool { return dir.Name == name+"-1" }) {
			if members, err = l.FindGroup(name); err != nil {
				return nil, nil, err
			}
		}
		if len(members) == 0 {
			expanded = append(expanded, name)
			continue
		}
		expanded, groups = append(expanded, ledger.Names(members)...), append(groups, members[0].Spec.Group)
	}
	return expanded, groups, nil
}

// onePerGroup keeps, of each group that the gate was given by name, the finding that stands for the group.
func (g *Gate) onePerGroup(all []finding) (kept []finding) {
	indexOf := map[worker.Group]int{}
	for _, found := range all {
		group := found.worker.Spec.Group
		i, isSeen := indexOf[group]
		switch {
		case !slices.Contains(g.groups, group):
			kept = append(kept, found)
		case !isSeen:
			indexOf[group] = len(kept)
			kept = append(kept, found)
		case found.rank() < kept[i].rank() || (found.rank() == kept[i].rank() && sooner(found.At, kept[i].At).Equal(found.At)):
			kept[i] = found
		}
	}
	return kept
}

// rank orders the findings of a group. One worker that fails ends no wait while a rival may yet succeed.
func (f finding) rank() int {
	switch {
	case f.Outcome == decide.Released && f.worker.Accepted():
		return 0
	case f.Outcome == decide.Released:
		return 1
	case f.job != nil:
		return 2
	case f.Outcome == "":
		return 3
	}
	return 4
}
