package briefs

import (
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func parseMachine(word string) (string, error) { return parseWord(strings.ToLower(word)) }

// checkMachine refuses what cannot work on another machine.
func (p *preflight) checkMachine(e *entry) {
	if e.IsLocal() || e.Name == p.Pane {
		return
	}
	at, before := e.at("machine"), len(p.Problems)
	m, err := p.Settings.Machine(e.Machine)
	isPreference := e.Machine == worker.AnyMachine || e.values["machine"].level == fromDefaults
	switch {
	case err != nil && e.Machine != worker.AnyMachine:
		p.refuse(at, "%s", apperr.Line(err))
	case e.MayDispatch() && isPreference:
		e.Machine = worker.LocalMachine
	case e.MayDispatch():
		p.refuse(at, "%q may dispatch workers, so it must run on this machine; give the machine to its workers", e.Name)
	case e.Sandbox && m.IsCluster():
		p.refuse(at, "%q cannot have a sandbox in a pod, which is its own boundary; remove sandbox, or choose another machine", e.Name)
	case e.AutoPush:
		p.refuse(e.at("auto-push"), `a worker on another machine has no remote to push to; use "wavedeck land --push"`)
	}
	e.hasBadMachine = len(p.Problems) > before
}

// trySandbox refuses a brief for this machine if that cannot confine it. The check of its agent asks any other machine.
func (p *preflight) trySandbox(e *entry) {
	if p.Sandbox == nil || !e.IsLocal() {
		return
	}
	if err := p.Sandbox(); err != nil {
		found := problem(Position{}, "%v", err)
		found.IsMachines = true
		p.add(&p.Problems, found)
	}
}

// atMachineOr returns where the brief names another machine, or else the given position.
func (e *entry) atMachineOr(at Position) Position {
	if e.IsLocal() {
		return at
	}
	return e.at("machine")
}
