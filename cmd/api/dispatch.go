package api

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
)

var dispatchVerb = Verb{
	Name: "dispatch", Group: GroupStart, Synopsis: "[GOAL|FILE|DIR|-]... [-- COMMAND...]",
	Summary: "Start a worker on a goal, or one for each brief",
	Help: `Start a worker for each goal or brief, in its own worktree. A goal is an
argument that has a space and is not like a file's name. Nothing is created if
any brief has a problem. Each key of a brief is also a flag, which applies to
every brief and wins over its front matter.`,
	Example: `  wavedeck dispatch 'Fix the typo on the login page'
  wavedeck dispatch auth.md search.md
  wavedeck dispatch -i`,
	Exclusive:  [][]string{{"pane", "hold", "ready", "resume"}, {"dry-run", "ready", "resume"}, {"issue", "ready", "resume"}},
	SuggestFor: []string{"add", "new", "start", "spawn"},
	New: func() Request {
		return inRepo(app.Open, &dispatchRequest{briefs: newBriefFlags(), DispatchOptions: app.DispatchOptions{Wait: panes.DefaultWait}})
	},
}

type dispatchRequest struct {
	app.DispatchOptions
	briefs                briefFlags
	prompt                string
	dryRun, ready, resume bool
}

// DispatchDoc is the document of dispatch and run.
type DispatchDoc struct {
	WorkersDoc
	Problems []briefs.Problem `json:"problems"`
	Resumed  *Worker          `json:"worker,omitempty"`  // only with --resume
	Summary  *Summary         `json:"summary,omitempty"` // only in run
	Log      string           `json:"log,omitempty"`     // only in run
}

func (r *dispatchRequest) Params() []Param {
	return append([]Param{
		{Name: "prompt", Listing: Rare, Value: &r.prompt, Help: "a brief's `TEXT`, in place of a file"},
		{Name: "issue", Value: &r.IssueNames, Help: "make a brief of the issue with this `NUMBER` or URL"},
		{Name: "pane", Listing: Rare, Value: &r.Pane, Workers: true, Help: "give the brief to worker `NAME`, as a new round"},
		{Name: "dry-run", Value: &r.dryRun, Help: "print what each worker would be told, and create nothing"},
		{Name: "hold", Listing: Rare, Value: &r.Hold, Help: "create the workers, and leave them waiting"},
		{Name: "ready", Listing: Rare, Value: &r.ready, Help: "start the waiting workers and the reviews that are due, or only those named"},
		{Name: "resume", Listing: Hidden, Value: &r.resume, Help: "with --name, the same as resume"},
		yesFlag(&r.Yes, Rare),
		waitFlag(&r.Wait),
	}, r.briefs.params("name", "interactive", "base", "on", "from", "evidence", "plan-first")...)
}

func (r *dispatchRequest) Run(ctx context.Context, c *Call, a *app.App) (Document, error) {
	r.Input = r.briefs.input(c.Stdin)
	r.Prompt = r.prompt
	if !r.resume && !r.ready {
		r.Paths, r.Goals = briefs.SplitGoals(r.Paths)
	}
	switch {
	case r.Wait <= 0:
		return nil, errors.New("--wait must be positive")
	case r.resume:
		return r.runResume(ctx, c, a)
	case r.ready:
		return r.runReady(ctx, c, a)
	case r.dryRun:
		return r.runDry(ctx, a)
	}
	workers, err := a.Dispatch(ctx, r.DispatchOptions)
	// A person can answer whatever keeps the agent from its prompt.
	mayAttach := c.TerminalIn != nil && (err == nil || errors.Is(err, panes.ErrNotReady))
	if w := onlySession(workers); w != nil && mayAttach {
		err = c.attach(ctx, a, w)
		doc := newDispatchDoc(c.Workers(ctx, panes.Reload(workers)), err)
		doc.Next = c.command("diff " + w.Name)
		return doc, err
	}
	return c.startedDoc(ctx, workers, err), err
}

// onlySession returns the one running worker, if there is just one and it is interactive.
func onlySession(workers []*ledger.Worker) *ledger.Worker {
	running := slices.DeleteFunc(slices.Clone(workers), func(w *ledger.Worker) bool { return !w.Live })
	if len(running) != 1 || !running[0].Spec.Interactive {
		return nil
	}
	return running[0]
}

func (r *dispatchRequest) runReady(ctx context.Context, c *Call, a *app.App) (Document, error) {
	if len(r.Command)+len(r.Flags)+len(r.Prompt) > 0 {
		return nil, errors.New("--ready takes no brief: it starts the workers that wait")
	}
	named, err := a.Ledger.FindAll(r.Paths)
	if err != nil {
		return nil, apperr.Errorf("--ready takes no brief, only the names of workers: %w", err)
	}
	workers, err := a.DispatchReady(ctx, r.Yes, r.Wait, named...)
	if len(workers) == 0 && err == nil {
		c.Notify.Progressf("no worker is ready to start")
	}
	return c.startedDoc(ctx, workers, err), err
}

func (r *dispatchRequest) runDry(ctx context.Context, a *app.App) (Document, error) {
	previews, err := a.DryRun(ctx, r.DispatchOptions)
	workers := make([]Worker, len(previews))
	for i, preview := range previews {
		workers[i] = newPlannedWorker(preview.Name, a.Ledger, preview.Stored)
		workers[i].Brief = &preview.Text
	}
	return newDispatchDoc(workers, err), err
}

func (r *dispatchRequest) runResume(ctx context.Context, c *Call, a *app.App) (Document, error) {
	change, flags := app.SplitAgentChange(r.Flags)
	hasOnlyName := len(flags) == 1 && len(flags["name"]) > 0 && len(r.Command) == 0
	hasTwoTexts := len(r.Paths) > 1 || (len(r.Paths) == 1 && r.Prompt != "")
	if !hasOnlyName || hasTwoTexts {
		return nil, apperr.Errorf("--resume takes --name, and at most one text: --prompt, a file or -").
			WithHint("of a brief's keys, only --agent, --model and --permission-mode can change")
	}
	w, err := a.Ledger.Find(flags["name"][0])
	if err != nil {
		return nil, err
	}
	message := app.Message{Text: r.Prompt, Yes: r.Yes}
	if len(r.Paths) > 0 {
		if message.Text, err = a.Files(ctx, r.Stdin).Read(r.Paths[0], text.MaxMessage, "a message"); err != nil {
			return nil, fmt.Errorf("%s: %w", r.Paths[0], err)
		}
	}
	w, err = a.Resume(ctx, w, app.ResumeOptions{Message: message, AgentChange: change, Wait: r.Wait})
	doc := newDispatchDoc([]Worker{c.worker(ctx, w)}, err)
	doc.Resumed, doc.Next = &doc.Workers[0], c.command("gate "+w.Name)
	return doc, err
}

func newDispatchDoc(workers []Worker, err error) *DispatchDoc {
	doc := &DispatchDoc{WorkersDoc: WorkersDoc{Workers: workers}, Problems: []briefs.Problem{}}
	if refused, ok := errors.AsType[*briefs.PreflightError](err); ok {
		doc.Problems = refused.Problems
	}
	return doc
}

// startedDoc describes workers that were just started. Its next command is a gate on those that did start.
func (c *Call) startedDoc(ctx context.Context, workers []*ledger.Worker, err error) *DispatchDoc {
	doc := newDispatchDoc(c.Workers(ctx, workers), err)
	var started []string
	for _, w := range workers {
		if w.Launch != nil && (w.Live || (w.Delivery() == worker.Started && !w.Current().Blank)) {
			started = append(started, w.Name)
		}
	}
	if len(started) > 0 {
		doc.Next = c.command("gate --any " + strings.Join(started, ","))
	}
	if w := onlySession(workers); w != nil {
		doc.Next = c.next(w)
	}
	return doc
}
