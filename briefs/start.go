package briefs

import (
	"cmp"
	"strings"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// OwnFiles is the value of from that stands for the caller's own checkout.
const OwnFiles = "."

// A Start is what the keys on and from stand for.
type Start struct {
	Base       string // empty to leave the brief's as it is
	On         *worker.CarriedBranch
	Worker     int  // the number of the worker whose files it starts from, or 0
	Confined   bool // those files need a sandbox
	ByOutsider bool // someone who cannot write to the repository wrote them
}

// findStart works out where a brief starts. It comes before the sandboxes are chosen.
func (p *preflight) findStart(e *entry) {
	isStated := func(key string) bool { return e.values[key].level > fromDefaults }
	at := e.at("from")
	if e.On != "" {
		at = e.at("on")
	}
	switch {
	case e.Adopted || p.Start == nil:
		return
	case p.Pane != "":
		if isStated("on") || isStated("from") {
			p.refuse(at, "worker %q has its files and its branch already; dispatch a new worker", p.Pane)
		}
		e.From = ""
		return
	case e.On != "" && isStated("base"):
		p.refuse(at, "on is the base too, so give only one of on and base")
		return
	case e.From != "" && len(e.After) > 0:
		p.refuse(at, "give only one of from and after")
		return
	}
	var err error
	if e.Start, err = p.Start(e.Brief); err != nil {
		p.refuse(at, "%v", err)
		return
	}
	if !isStated("base") {
		e.Base = cmp.Or(e.Start.Base, e.Base)
	}
	if e.Start.ByOutsider {
		e.ForOutsider = !e.NeedsHuman() || e.values["weight"].level != fromFlag
	}
	for _, w := range p.Workers {
		if w.OwnBranch != "" && !w.Above && e.From == "" && strings.TrimPrefix(e.Base, "refs/heads/") == w.OwnBranch {
			p.warn(e.at("base"), "the branch %s has only what worker %q has committed; --from %[2]s starts from its files as they are", e.Base, w.Name)
		}
	}
}
