package briefs

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func (p *preflight) sandboxIfRequired(e *entry) {
	if p.Settings.Sandbox.Required && !e.Sandbox && p.Pane == "" {
		if e.values["sandbox"].level > fromDefaults {
			p.warn(e.at("sandbox"), "the sandbox stays on, as the settings require it")
		}
		e.Sandbox = true
	}
}

// chooseSandboxes turns the sandbox on where nobody watches other people's text, and for work that
// starts from a sandboxed worker's files.
func (p *preflight) chooseSandboxes() {
	for hasChanged := p.Pane == ""; hasChanged; {
		hasChanged = false
		for _, e := range p.wave {
			if !e.Sandbox && !e.Adopted && (p.startsOnlySandboxes() || !e.isFlaggedOff() && p.needsSandbox(e)) {
				e.Sandbox, hasChanged = true, true
			}
		}
	}
	for _, e := range p.wave {
		if e.Sandbox && e.values["permission-mode"].level == fromDefaults {
			e.PermissionMode = "" // it is meant for workers that have no other guard, and its prompts would stall this one
		}
	}
}

// startsOnlySandboxes reports whether the caller is a restricted client. A controller's own server follows the
// controller, which has no sandbox.
func (p *preflight) startsOnlySandboxes() bool { return p.Caller.Allowed != nil && p.Caller.Name == "" }

// isFlaggedOff reports whether the caller passed --sandbox=false. A file, which a stranger may have written, cannot say so.
func (e *entry) isFlaggedOff() bool {
	v := e.values["sandbox"]
	isOn, _ := text.Bool(strings.Join(v.items, ""))
	return v.level == fromFlag && !isOn
}

func (p *preflight) needsSandbox(e *entry) bool {
	issue := e.draft.issue
	return issue != nil && (issue.ByOutsider || p.Caller.IsRun) || e.Start.Confined || p.sandboxedPredecessor(e) != ""
}

// sandboxedPredecessor names a sandboxed worker whose files e starts from, or is "".
func (p *preflight) sandboxedPredecessor(e *entry) string {
	after := p.withGroupsExpanded(e)
	for _, other := range p.wave {
		isNamed := slices.Contains(after, other.Name) || slices.Contains(after, worker.ReviewName(other.Name))
		if isNamed && other.Sandbox && other != e && !other.Adopted {
			return other.Name
		}
	}
	base := e.Base
	if e.Start.On != nil {
		base = cmp.Or(e.Start.On.Branch, base)
	}
	isAt := func(branch string) bool { return branch != "" && strings.HasSuffix("/"+base, "/"+branch) } // here or on a remote
	for _, w := range p.Workers {
		isBase := isAt(w.OwnBranch) || isAt(w.PullBranch)
		if w.Sandbox && (isBase || slices.Contains(after, w.Name) || slices.Contains(after, strconv.Itoa(w.Number))) {
			return w.Name
		}
	}
	return ""
}

// sandboxWayOut says how to do without a sandbox that the brief did not ask for. It is a clause to add to a refusal.
func (p *preflight) sandboxWayOut() string {
	switch {
	case p.Settings.Sandbox.Required:
		return ""
	case p.startsOnlySandboxes():
		return `, or start the server with "wavedeck mcp --allow-unsafe"`
	}
	return ", or pass --sandbox=false"
}

// choosePermissionMode leaves a sandboxed worker without one, since its prompts would stall it.
func (p *preflight) choosePermissionMode(e *entry) {
	if !e.Sandbox {
		p.inheritPermissionMode(e)
	}
}

// restrictionsFor keeps a stranger's settings or brief from carrying a file into a sandbox, and a restricted caller from having one read.
func (p *preflight) restrictionsFor(e *entry) restrictions {
	isRestricted := p.Caller.Allowed != nil
	return restrictions{project: e.Sandbox, briefFile: e.draft.isFile && (e.Sandbox || isRestricted), caller: isRestricted}
}

// checkConfinement holds a brief to the rules of a sandbox, or to those that stand in for one.
func (p *preflight) checkConfinement(e *entry) {
	if e.Sandbox {
		p.checkSandbox(e)
		return
	}
	p.checkRestricted(e)
	p.checkModeWithinCallers(e)
	if name := p.sandboxedPredecessor(e); name != "" {
		p.warn(e.at("after"), "%q has no sandbox, and will run the code of %q, which has one", e.Name, name)
	}
}

// checkSandbox refuses a sandboxed brief that could not work, or that the machine could not confine.
func (p *preflight) checkSandbox(e *entry) {
	if p.startsOnlySandboxes() && e.isFlaggedOff() {
		p.refuse(e.at("sandbox"), "an MCP client cannot turn the sandbox off; leave that out%s", p.sandboxWayOut())
	}
	for _, ignored := range p.Settings.Sandbox.Ignored {
		p.warn(Position(ignored.Position), "ignored: %s", ignored.Reason)
	}
	if e.MayDispatch() {
		key := "role"
		if e.Interns {
			key = "interns"
		}
		p.refuse(e.at(key), "%q cannot both be sandboxed and dispatch workers; remove interns or its role%s", e.Name, p.sandboxWayOut())
	}
	if e.AutoPush {
		p.refuse(e.at("auto-push"), `a sandboxed worker has no credentials to push with; use "wavedeck land --push"%s`, p.sandboxWayOut())
	}
	if err := p.trySandboxHere(e); err != nil {
		found := problem(Position{}, "%v; or choose a Linux --machine%s", errors.New(apperr.Line(err)), p.sandboxWayOut())
		found.IsMachines = true
		p.add(&p.Problems, found)
	}
}
