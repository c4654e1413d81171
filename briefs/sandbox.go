package briefs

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
