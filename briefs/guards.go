package briefs

import (
	"slices"

	"github.com/wavedeck/wavedeck/internal/worker"
)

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
