package api

import (
	"context"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

var verifyVerb = Verb{
	Name: "verify", Group: GroupFinish, Waits: true, Synopsis: "NAME",
	Summary: "Check a snapshot of a worker's work",
	Help: `Take a snapshot of a worker's worktree, and run the steps artefact, merge, scope, check
and prove on it. The steps run in a process of their own, which continues if this
command is killed.`,
	New: func() Request { return onWorker(app.Open, &verifyRequest{}) },
}

type verifyRequest struct{ verify.Options }

type VerifyDoc struct {
	WorkerDoc
	Verdict *Verdict `json:"verdict"`
}

func (r *verifyRequest) Params() []Param {
	return []Param{
		{Name: "again", Value: &r.Again, Help: "run the checks even if this work has a verdict"},
		checkFlag(&r.Check),
	}
}

func checkFlag(checks *[]string) Param {
	return Param{Name: "check", Value: checks, Help: "run this `COMMAND` in place of the brief's checks"}
}

func (r *verifyRequest) Run(ctx context.Context, c *Call, a *app.App, w *ledger.Worker) (Document, error) {
	verdict, err := a.Verify(ctx, w, r.Options)
	if err != nil {
		return nil, err
	}
	w = w.Load()
	doc := &VerifyDoc{Verdict: newVerdict(verdict)}
	if c.ForText { // a verdict that was just given is neither stale nor behind its base
		w = c.ObserveLandings(ctx, []*ledger.Worker{w})[0]
		doc.Worker, doc.Next = newWorker(w), c.next(w)
	} else {
		doc.WorkerDoc = c.workerDoc(ctx, w)
	}
	if recorded := doc.Worker.Verdict; recorded != nil && recorded.Commit == verdict.Commit {
		doc.Verdict.Stale, doc.Verdict.BaseMoved = recorded.Stale, recorded.BaseMoved
	}
	return doc, verify.Err(w.Name, verdict)
}
