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
	_, err := p.Settings.Machine(e.Machine)
	isPreference := e.Machine == worker.AnyMachine || e.values["machine"].level == fromDefaults
	switch {
	case err != nil && e.Machine != worker.AnyMachine:
		p.refuse(at, "%s", apperr.Line(err))
	case e.MayDispatch() && isPreference:
		e.Machine = worker.LocalMachine
	case e.MayDispatch():
		p.refuse(at, "%q may dispatch workers, so it must run on this machine; give the machine to its workers", e.Name)
	case e.AutoPush:
		p.refuse(e.at("auto-push"), `a worker on another machine has no remote to push to; use "wavedeck land --push"`)
	}
	e.hasBadMachine = len(p.Problems) > before
}
