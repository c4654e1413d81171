package app

import (
	"slices"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// An Operation is a verb, or a verb with a flag that needs a greater right than the verb alone.
type Operation string

// A Right says which workers may do an operation. A person, or a coordinator that is not a worker, may do them all.
type Right int

// The rights. A worker's own workers are those that it dispatched, those that report to it, and theirs in turn.
const (
	Anyone           Right = iota + 1 // every caller, even a worker whose record cannot be read
	AnyWorker                         // every worker whose record can be read
	InboxOwner                        // a worker on its own inbox, or a Dispatcher on those of its own workers
	SelfOrSupervisor                  // a worker on itself, or a Dispatcher on its own workers
	Dispatcher                        // a controller, an assistant, or a worker with interns
	Supervisor                        // a Dispatcher, on its own workers
	NoWorker                          // only a person, or a coordinator that is not a worker
)

// rights is the one table of who may do what. An operation that is missing from it is refused to every worker.
var rights = map[Operation]Right{
	"ls":           Anyone,
	"summary":      Anyone,
	"show":         Anyone,
	"path":         Anyone,
	"read":         Anyone,
	"diff":         Anyone,
	"doctor":       Anyone,
	"init":         Anyone,
	"plan":         Anyone,
	"report":       Anyone,
	"gate":         Anyone,
	"handoff":      Anyone,
	"prune":        Anyone,
	"inbox --peek": Anyone,

	"send":   AnyWorker,
	"verify": AnyWorker,
	"sync":   AnyWorker,

	"inbox":          InboxOwner,
	"inbox bind":     InboxOwner,
	"handoff --note": InboxOwner,

	"stop": SelfOrSupervisor,

	"dispatch": Dispatcher,
	"run":      Dispatcher,

	"trust": NoWorker,

	"dispatch --pane":  Supervisor,
	"gate --rework":    Supervisor,
	"send --cancel":    Supervisor,
	"send --interrupt": Supervisor,
	"send --owns":      Supervisor,
	"send --check":     Supervisor,
	"resume":           Supervisor,
	"attach":           Supervisor,
	"exec":             Supervisor,
	"dev":              Supervisor,
	"verify --check":   Supervisor,
	"accept":           Supervisor,
	"land":             Supervisor,
	"prune --apply":    Supervisor,
}

// accepting lists the operations that accept work. An assistant has none of them, as it only relays.
var accepting = []Operation{"accept", "land", "run"}

// IsAssistant reports whether the caller is a worker with that role.
func (s Session) IsAssistant() bool {
	if s.reportsDir() == "" {
		return false
	}
	w := callingWorker(s.reportsDir())
	return w != nil && w.Spec.Role == worker.RoleAssistant
}

// A relation is what a target is to the calling worker.
type relation int

const (
	unrelated relation = iota
	itself
	ownWorker
)

// permits reports whether a worker with a readable record has this right on a target.
func (r Right) permits(mayDispatch bool, target relation) bool {
	supervises := mayDispatch && target == ownWorker
	switch r {
	case Anyone, AnyWorker:
		return true
	case InboxOwner, SelfOrSupervisor:
		return target == itself || supervises
	case Dispatcher:
		return mayDispatch
	case Supervisor:
		return supervises
	}
	return false
}

// Authorize returns an error unless the caller may do the operation to each of the targets.
func (a *App) Authorize(op Operation, targets ...*ledger.Worker) error {
	caller, err := a.restrictedCaller(op)
	if caller == nil {
		return err
	}
	right, mayDispatch := rights[op], caller.Spec.MayDispatch()
	if right == NoWorker {
		return refusal("worker %q may not use %q, which is for a person", caller.Name, op)
	}
	if caller.Spec.Role == worker.RoleAssistant && slices.Contains(accepting, op) {
		return apperr.Errorf("%q is an assistant, and may not use %q, which accepts work", caller.Name, op).
			WithHint("relay the controller's report; the user decides whether its work lands")
	}
	if len(targets) == 0 && !right.permits(mayDispatch, ownWorker) {
		return refusal("worker %q may not use %q, as it may have no workers of its own", caller.Name, op)
	}
	for _, w := range targets {
		switch related := relationOf(caller, w); {
		case right.permits(mayDispatch, related):
			continue
		case related == itself:
			return refusal("worker %q may not use %q on itself", caller.Name, op)
		default:
			return refusal("worker %q may not use %q on %q, which is not its own worker", caller.Name, op, w.Name)
		}
	}
	return nil
}

// authorizeInbox is Authorize for an operation on an owner's inbox. An owner is the coordinator, a worker, or any other
// name that a brief gave in "notify". A name of the last kind counts as the caller's own worker.
func (a *App) authorizeInbox(op Operation, l *ledger.Ledger, owner string) error {
	caller, err := a.restrictedCaller(op)
	if caller == nil {
		return err
	}
	related := ownWorker
	if owner == ledger.Coordinator {
		related = unrelated
	} else if w, err := l.Find(owner); err == nil {
		related = relationOf(caller, w)
	}
	if !rights[op].permits(caller.Spec.MayDispatch(), related) {
		return apperr.Errorf("worker %q may not take the inbox of %q", caller.Name, owner).
			WithHint(`"wavedeck inbox --owner %s --peek" shows it`, owner)
	}
	return nil
}

// restrictedCaller returns the calling worker, whose rights must then be checked. It returns no worker and no error if
// the operation is allowed without that, and an error if the caller's record cannot be read.
func (a *App) restrictedCaller(op Operation) (*ledger.Worker, error) {
	if !a.isWorker() || rights[op] == Anyone {
		return nil, nil
	}
	err := a.callerErr
	if err == nil {
		caller := a.Caller.Load()
		if caller.LoadErr == nil {
			return caller, nil
		}
		err = caller.LoadErr
	}
	return nil, refusal("the calling worker may not use %q, as its record cannot be read: %v", op, err)
}

func refusal(format string, args ...any) error {
	return apperr.Errorf(format, args...).WithHint("report blocked, and say what is needed")
}

func relationOf(caller, target *ledger.Worker) relation {
	if caller.ID() == target.ID() {
		return itself
	}
	for _, w := range withAncestors(target) {
		if w.ChildOf(&caller.WorkerDir) || w.Spec.Notify == caller.OwnerID() {
			return ownWorker
		}
	}
	return unrelated
}

// withAncestors returns the worker, the worker that dispatched it, and so on, as far as they can be read.
func withAncestors(w *ledger.Worker) []*ledger.Worker {
	var chain []*ledger.Worker
	seen := map[worker.WorkerID]bool{}
	for w != nil && !seen[w.ID()] {
		seen[w.ID()] = true
		chain = append(chain, w)
		w = parentOf(w)
	}
	return chain
}

func parentOf(w *ledger.Worker) *ledger.Worker {
	if w.Spec.Parent == nil {
		return nil
	}
	l, err := w.Ledger.Peer(w.Spec.Parent.Repo)
	if err != nil {
		return nil
	}
	parent, _ := l.Get(w.Spec.Parent.Number) // nil if it is missing
	return parent
}
