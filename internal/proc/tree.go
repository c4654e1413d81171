package proc

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// Tree describes a set of processes, and all their descendants. The caller is never a member.
type Tree struct {
	// Root is a member. It may be dead or the zero value.
	Root Process
	// Token is a whole "KEY=value" entry. A process that has it in its environment is a member. If the value is a folder,
	// and ends in a slash, then any path in that folder counts.
	Token string
	// Dir finds the orphans that show no Token: macOS hides the environment of its own programs, such as sh and sleep.
	// An orphan with no visible environment is a member if it works in Dir, and did not start before Root.
	Dir string
	// Include, if set, makes a member of each process for whose arguments it returns true.
	Include func(argv []string) bool
	// Exclude, if set, leaves out a process and its descendants. It is not asked about Root.
	Exclude func(argv []string) bool
}

// Find lists the members that are alive. A parent comes before its children.
func (t Tree) Find() ([]Process, error) { return t.find(nil) }

type membership int

const (
	outside membership = iota
	member
	excluded
)

// find also counts known as members. A process that cleared its environment is tied to the tree only by its parent,
// which may have died since.
func (t Tree) find(known []Process) ([]Process, error) {
	// Mostly a check leaves nothing, and then nobody's parent need be read.
	if t.Root == (Process{}) && len(known) == 0 {
		matchesAsOrphan := func(pid int) bool { return t.matches(entry{Process: Process{PID: pid}, parent: 1}) }
		if all, err := pids(); err == nil && !slices.ContainsFunc(all, matchesAsOrphan) {
			return nil, nil
		}
	}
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

	var found []Process
	self := os.Getpid()
	var visit func(entry, membership)
	visit = func(e entry, status membership) {
		switch {
		case e.Process == t.Root:
			status = member
		case status == excluded || e.PID == self:
		case status == member || slices.Contains(known, e.Process) || t.matches(e):
			status = member
			if t.Exclude != nil && t.Exclude(arguments(e.PID)) {
				status = excluded
			}
		}
		if status == member && !e.zombie && e.PID != self {
			found = append(found, e.Process)
		}
		for _, child := range children[e.PID] {
			visit(child, status)
		}
	}
	for _, e := range table {
		if !listed[e.parent] || e.parent == e.PID {
			visit(e, outside)
		}
	}
	return found, nil
}

// matches reports whether a process is a member by Include, Token or Dir.
func (t Tree) matches(e entry) bool {
	if t.Include != nil && t.Include(arguments(e.PID)) {
		return true
	}
	if t.Token == "" {
		return false
	}
	env := environ(e.PID)
	isVisible := slices.ContainsFunc(env, func(entry string) bool { return strings.Contains(entry, "=") })
	if isVisible {
		isFolder := strings.HasSuffix(t.Token, "/")
		return slices.ContainsFunc(env, func(entry string) bool { return entry == t.Token || isFolder && strings.HasPrefix(entry, t.Token) })
	}
	isLaterOrphan := e.parent == 1 && e.Start >= t.Root.Start
	return t.Dir != "" && isLaterOrphan && isWithin(workingDir(e.PID), t.Dir)
}

// AnyWorksIn reports whether some process has its working folder in dir, which has no links in its path, or on Linux an
// open file. It is true if that cannot be told.
func AnyWorksIn(dir string) bool {
	all, err := pids()
	isInside := func(path string) bool { return strings.HasPrefix(path+"/", dir+"/") }
	return err != nil || slices.ContainsFunc(all, func(pid int) bool {
		return isInside(workingDir(pid)) || slices.ContainsFunc(openFiles(pid), isInside)
	})
}

// killTimeout is how long End goes on sending SIGKILL before it gives up.
const killTimeout = 5 * time.Second

// End sends SIGTERM to every member, then SIGKILL to those left after grace
// and to any born since. It returns nil only once none is alive.
func (t Tree) End(grace time.Duration) error {
	var members []Process
	killAt := time.Now().Add(grace)
	for {
		// Everyone is collected before anyone is signalled, or a child would
		// lose the parent that ties it to the tree.
		before := members
		var err error
		if members, err = t.find(before); err != nil || len(members) == 0 {
			return err
		}
		late := time.Since(killAt)
		if late > killTimeout {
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
	for pause := time.Millisecond; time.Now().Before(deadline); pause *= 2 {
		if !slices.ContainsFunc(members, Process.Alive) {
			return
		}
		time.Sleep(min(pause, time.Until(deadline)))
	}
}

// EnvValues returns the values that a variable has in p and in its descendants, each value once.
// It returns nothing if p has ended.
func (p Process) EnvValues(name string) []string {
	if !p.Alive() {
		return nil
	}
	members, err := Tree{Root: p}.Find()
	if err != nil {
		return nil
	}
	var values []string
	for _, member := range members {
		for _, pair := range environ(member.PID) {
			value, ok := strings.CutPrefix(pair, name+"=")
			if ok && value != "" && !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
	}
	return values
}
