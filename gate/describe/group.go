package describe

import (
	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// A Group is how a worker stands, for a person. Programs get the finer state.
type Group string

const (
	NeedsYou Group = "needs you"
	Ready    Group = "ready"
	Working  Group = "working"
	Landed   Group = "landed"
	Stopped  Group = "stopped"
)

// Groups lists the groups, most urgent first.
var Groups = [...]Group{NeedsYou, Ready, Working, Landed, Stopped}

// Words is what follows a count of the workers in the group.
func (g Group) Words(n int) string {
	if g == NeedsYou && n > 1 {
		return "need you"
	}
	return string(g)
}

// GroupOf returns the worker's group.
func GroupOf(w *worker.Facts, wave *worker.Wave) Group {
	switch w.State() {
	case worker.Starting, worker.Working, worker.Checking:
		return Working
	case worker.Waiting:
		if wave.Ready(w) && w.Spec.NeedsHuman() {
			return NeedsYou
		}
		return Working
	case worker.Done, worker.Verified:
		return groupOfFinished(w, wave)
	case worker.Accepted:
		return groupOfAccepted(w)
	case worker.Landed:
		return Landed
	case worker.Stopped:
		if w.LimitStop() == nil || w.Pruned() {
			return Stopped
		}
	}
	return NeedsYou
}

func groupOfFinished(w *worker.Facts, wave *worker.Wave) Group {
	switch step := decide.Due(w, wave); {
	case step.Action == decide.VerifyWithCheck:
		return Ready // work that has no check is as finished as it can be
	case step.NeedsOwner() || step.Action == decide.Notify:
		return NeedsYou
	case step.Worker != w && w.Spec.Review:
		return Working // its review has yet to end
	}
	return Ready
}

func groupOfAccepted(w *worker.Facts) Group {
	switch {
	case w.NeedsPerson() && !w.Pruned():
		return NeedsYou
	case !w.ProducesCommit():
		return Landed // there is nothing more to take anywhere
	case w.Pruned() || !w.StoppedAt.IsZero():
		return Stopped
	case w.IsRed() || w.IsDraftToJudge():
		return NeedsYou
	}
	return Ready
}

// Reason returns the worker's finer state, to go beside its group. It is empty if the group says the same.
func Reason(w *worker.Facts, group Group) string {
	if state := string(w.State()); state != string(group) {
		return state
	}
	return ""
}

// Status is the worker's group with its reason, as in "needs you (blocked)" or "working".
func Status(w *worker.Facts, wave *worker.Wave) string {
	group := GroupOf(w, wave)
	if reason := Reason(w, group); reason != "" {
		return string(group) + " (" + reason + ")"
	}
	return string(group)
}
