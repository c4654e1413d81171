package briefs

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// parseDir reads a folder of the repository. The top is "".
func parseDir(s string) (string, error) {
	if !filepath.IsLocal(s) || strings.ContainsFunc(s, text.IsControl) {
		return "", fmt.Errorf("%s is not a folder inside the repository, such as packages/web", text.QuoteShort(s))
	}
	if dir := path.Clean(s); dir != "." {
		return dir, nil
	}
	return "", nil
}

// checkDir refuses a folder that the worker will not find. Another base, or earlier work, may have any folder.
func (p *preflight) checkDir(e *entry) {
	hasDefaultBase := e.values["base"].level == unstated && len(e.After) == 0 && e.On+e.From == ""
	if e.Dir == "" || p.Files == nil || !hasDefaultBase || e.Name == p.Pane {
		return
	}
	if slices.ContainsFunc(p.tree.allFiles(), func(file string) bool { return strings.HasPrefix(file, e.Dir+"/") }) {
		return
	}
	p.refuse(e.at("dir"), "dir %s is not a folder with committed files; give its path from the top of the repository",
		text.QuoteShort(e.Dir))
}

// checkBranch refuses a branch that cannot be created for this worker alone.
func (p *preflight) checkBranch(e *entry) {
	if e.Branch == "" || e.Name == p.Pane {
		return
	}
	at, folded := e.at("branch"), strings.ToLower(e.Branch)
	if other := p.branchOwners[folded]; other != "" {
		p.refuse(at, "the branch %s is also that of %q", text.QuoteShort(e.Branch), other)
		return
	}
	p.branchOwners[folded] = e.Name
	if p.Branch == nil {
		return
	}
	if err := p.Branch(e.Branch); err != nil {
		p.refuse(at, "%v", err)
	}
}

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

// atMachineOr returns where the brief names another machine, or else here.
func (e *entry) atMachineOr(here Position) Position {
	if e.IsLocal() {
		return here
	}
	return e.at("machine")
}

// trySandboxHere does nothing for a brief of another machine, which the check of its agent asks.
func (p *preflight) trySandboxHere(e *entry) error {
	if p.Sandbox == nil || !e.IsLocal() {
		return nil
	}
	return p.Sandbox()
}
