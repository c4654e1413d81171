package briefs

import (
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/worker"
)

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

// checkSandbox refuses a sandboxed brief that could not work, or that the machine could not confine.
func (p *preflight) checkSandbox(e *entry) {
	if !e.Sandbox {
		return
	}
	for _, ignored := range p.Settings.Sandbox.Ignored {
		p.warn(Position(ignored.Position), "ignored: %s", ignored.Reason)
	}
	if e.MayDispatch() {
		key := "role"
		if e.Interns {
			key = "interns"
		}
		p.refuse(e.at(key), "%q cannot both be sandboxed and dispatch workers; remove interns or its role", e.Name)
	}
	if e.AutoPush {
		p.refuse(e.at("auto-push"), `a sandboxed worker has no credentials to push with; use "wavedeck land --push"`)
	}
	p.trySandbox(e)
}

// checkSandboxedPredecessors warns of a worker that would start on a sandboxed worker's files without a sandbox.
func (p *preflight) checkSandboxedPredecessors() {
	for _, e := range p.wave {
		for _, name := range e.After {
			inWave, existing := p.byName[name], p.existing[name]
			isSandboxed := (inWave != nil && inWave.Sandbox) || (existing != nil && existing.Sandbox)
			if isSandboxed && !e.Sandbox && !e.Adopted {
				p.warn(e.at("after"), "%q has no sandbox, and will run the code of %q, which has one", e.Name, name)
			}
		}
	}
}
