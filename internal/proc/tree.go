package proc

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// Tree describes a worker's processes: Root, every process with Token in its
// environment, and all their descendants. The caller is never among them.
type Tree struct {
	// Root is the agent. It may be dead or the zero value.
	Root Process
	// Token is a whole "KEY=value" entry. Empty matches nothing.
	Token string
	// Exclude, if set, is asked about each would-be member but Root and the
	// caller. True leaves out that process and all that is under it.
	Exclude func(argv []string) bool
}

// Find lists the members that are alive.
func (f Tree) Find() ([]Process, error) {
	return f.find(nil)
}

// find also counts known as members: one that cleared its environment is tied
// to the family only by its parent, and the parent may have died since.
func (f Tree) find(known []Process) ([]Process, error) {
	table, err := list()
	if err != nil {
		return nil, fmt.Errorf("listing processes: %w", err)
	}
	listed := make(map[int]bool, len(table))
	children := make(map[int][]entry, len(table))
	for _, e := range table {
		listed[e.PID] = true
		if e.parent != e.PID {
			children[e.parent] = append(children[e.parent], e)
		}
	}

	type standing int
	const (
		stranger standing = iota
		member
		spared
	)
	var found []Process
	self := os.Getpid()
	var visit func(entry, standing)
	visit = func(e entry, s standing) {
		switch {
		case e.Process == f.Root:
			s = member
		case s == spared || e.PID == self:
		case s == member || slices.Contains(known, e.Process) || f.Token != "" && slices.Contains(environ(e.PID), f.Token):
			s = member
			if f.Exclude != nil && f.Exclude(arguments(e.PID)) {
				s = spared
			}
		}
		if s == member && !e.zombie && e.PID != self {
			found = append(found, e.Process)
		}
		for _, child := range children[e.PID] {
			visit(child, s)
		}
	}
	for _, e := range table {
		if !listed[e.parent] || e.parent == e.PID {
			visit(e, stranger)
		}
	}
	return found, nil
}

// killPatience is how long End goes on sending SIGKILL before it gives up.
const killPatience = 5 * time.Second

// End sends SIGTERM to every member, then SIGKILL to those left after grace
// and to any born since. It returns nil only once none is alive.
func (f Tree) End(grace time.Duration) error {
	var members []Process
	killAt := time.Now().Add(grace)
	for {
		// Everyone is collected before anyone is signalled, or a child would
		// lose the parent that ties it to the family.
		before := members
		var err error
		if members, err = f.find(before); err != nil || len(members) == 0 {
			return err
		}
		late := time.Since(killAt)
		if late > killPatience {
			return apperr.Errorf("process %d will not end", members[0].PID).
				WithHint("it may belong to another user, or be stuck in the kernel")
		}
		for _, p := range members {
			if late >= 0 {
				p.signal(syscall.SIGKILL)
			} else if !slices.Contains(before, p) {
				p.signal(syscall.SIGTERM, syscall.SIGCONT)
			}
		}
		awaitDeath(members, 100*time.Millisecond)
	}
}

// awaitDeath polls: only a parent is told when a process ends.
func awaitDeath(members []Process, limit time.Duration) {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; slices.ContainsFunc(members, Process.Alive) && time.Now().Before(deadline); pause *= 2 {
		time.Sleep(min(pause, time.Until(deadline)))
	}
}
