package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/panes/driver/command"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// DispatchOptions are the briefs of a wave, and what to do with them.
type DispatchOptions struct {
	briefs.Input
	IssueNames []string      // numbers or URLs
	Pane       string        // give the one brief to this worker, as a new round
	Hold       bool          // create the workers, and start none
	Yes        bool          // a person has agreed to whatever would be asked
	Wait       time.Duration // for the agents to reach their prompts; panes.DefaultWait if 0
	// OnCreated, if set, is called once the ledger has the workers, before any is started. With Pane, it is
	// called once the brief is queued, and a busy agent is not waited for.
	OnCreated func([]*ledger.Worker)

	// Adopt is for a run: a brief whose worker exists stands for that worker, and one that has landed is skipped.
	Adopt       bool
	Again       bool   // with Adopt, do anew a brief that has landed and been pruned
	Label       string // by which the run took the issues
	ForPulls    bool   // the work is to become pull requests
	DefaultBase string // for the briefs that name no base; if empty, what is checked out now
}

// A Preview is a brief that has passed pre-flight, with exactly what its worker will be told.
type Preview struct {
	briefs.Brief
	Text string
	// Stored is what the ledger will have, without the numbers of the workers that the brief names.
	Stored worker.Spec
}

// A dispatch is one call of Dispatch or DryRun.
type dispatch struct {
	*preflight
	DispatchOptions
	drafts   []*briefs.Draft
	previews []Preview
	tracker  forge.Tracker     // with IssueNames
	newAgent *worker.FixedKeys // with Pane, the keys to restart the worker with
}

// DryRun pre-flights a wave and creates nothing. The error may be a *briefs.PreflightError, which lists every problem.
func (a *App) DryRun(ctx context.Context, o DispatchOptions) ([]Preview, error) {
	d, err := a.newDispatch(ctx, o)
	if err != nil {
		return nil, err
	}
	warnings, err := d.preview(ctx)
	a.warnOfProblems(warnings)
	d.warnOfWhatWorkersLack(ctx)()
	return d.previews, err
}

// Dispatch creates a wave's workers, starts those that can start, and waits until each has its brief. It returns the
// workers that it created, with an error too.
func (a *App) Dispatch(ctx context.Context, o DispatchOptions) ([]*ledger.Worker, error) {
	ctx = a.tellOfLongWaits(ctx)
	d, err := a.newDispatch(ctx, o)
	if err != nil {
		return nil, err
	}
	if err := d.askForMissingKeys(ctx); err != nil {
		return nil, err
	}
	workers, err := d.createWorkers(ctx)
	switch {
	case err != nil: // the workers created so far are returned
	case d.Pane != "":
		err = d.rebrief(ctx, workers)
	default:
		defer d.warnOfWhatWorkersLack(ctx)()
		if err = d.attachIssues(ctx, workers); err == nil {
			err = d.startWorkers(ctx, workers)
		}
	}
	return panes.Reload(workers), err
}

func (a *App) newDispatch(ctx context.Context, o DispatchOptions) (*dispatch, error) {
	if err := a.Authorize("dispatch"); err != nil {
		// It is a problem of the wave, so that the JSON lists it with any other.
		return nil, &briefs.PreflightError{Problems: []briefs.Problem{{Message: text.Escape(apperr.Line(err))}}}
	}
	p, err := a.newPreflight(ctx)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(a.CheckPaths(ctx, o.Paths...), p.requireApproval()); err != nil {
		return nil, err
	}
	if prefix := p.settings.BranchPrefix; prefix != nil {
		if err := a.Repo.CheckBranchName(ctx, *prefix+"NAME"); err != nil {
			return nil, fmt.Errorf("%s: branch-prefix: %w", briefs.Position(p.settings.BranchPrefixAt), err)
		}
	}
	p.isRun, p.defaultBase = o.Adopt, o.DefaultBase
	d := &dispatch{preflight: p, DispatchOptions: o}
	if o.Pane != "" {
		if err := d.fitToPane(ctx); err != nil {
			return nil, err
		}
	}
	if len(o.IssueNames) > 0 {
		project, err := a.Project(ctx)
		if err != nil {
			return nil, err
		}
		d.tracker = project.Tracker
		if d.Issues, err = a.readIssues(ctx, d.tracker, o.IssueNames); err != nil {
			return nil, err
		}
	}
	// fitToPane has added the worker's own keys to d.Flags. Only the caller's flag waives the sandbox.
	isWaived := slices.Contains(o.Flags["sandbox"], "false") && !a.Restricted
	hasOutsider := slices.ContainsFunc(d.Issues, func(i briefs.Issue) bool { return i.ByOutsider })
	if o.Pane != "" && hasOutsider && slices.Contains(d.Flags["sandbox"], "false") && !isWaived {
		return nil, apperr.Errorf("an outsider's issue needs a sandbox, and worker %q has none", o.Pane).
			WithHint("dispatch a new worker, or pass --sandbox=false")
	}
	d.OnSkip, d.OpenFile = a.Notify, a.Files(ctx, d.Stdin).Open
	d.drafts, err = briefs.Load(d.Input)
	return d, err
}

// preview pre-flights the drafts and renders them into d.previews.
func (d *dispatch) preview(ctx context.Context) (warnings []briefs.Problem, err error) {
	result, err := d.checkDrafts(ctx)
	if d.skipWorkersFiles(ctx, result.Adopted) {
		result, err = d.checkDrafts(ctx)
	}
	if err != nil {
		return result.Warnings, err
	}
	previews := make([]Preview, len(result.Briefs))
	for i, b := range result.Briefs {
		if previews[i], err = d.render(ctx, b); err != nil {
			return result.Warnings, err
		}
	}
	d.previews = previews
	return result.Warnings, nil
}

func (d *dispatch) render(ctx context.Context, b briefs.Brief) (Preview, error) {
	var commits briefs.Commits
	if b.Subject != "" {
		commits = panes.PlaceholderCommits
	}
	b.ForPull = d.ForPulls || len(d.IssueNames) > 0
	rendered, err := briefs.Render(b, d.Ledger.BinPath(), commits)
	if err != nil {
		return Preview{}, err
	}
	if b.Interactive && d.Adopt {
		return Preview{}, apperr.Errorf("%q is interactive, and a run has no person to steer it", b.Name).
			WithHint(`start it with "wavedeck dispatch"`)
	}
	if b.Plain() {
		if _, err := command.Argv(slices.Concat(b.Command, b.Args), rendered); err != nil {
			return Preview{}, fmt.Errorf("%s: %w", b.Name, err)
		}
	}
	spec, err := d.specOf(ctx, b)
	return Preview{b, rendered, spec}, err
}

// createWorkers pre-flights the wave, gets any confirmation, and adds its workers to the ledger. The repository is not
// locked while a person is asked, so pre-flight runs again under the lock if another worker was created meanwhile.
func (d *dispatch) createWorkers(ctx context.Context) ([]*ledger.Worker, error) {
	before, err := d.Ledger.WorkerDirs()
	if err != nil {
		return nil, err
	}
	warnings, err := d.preview(ctx)
	d.warnOfProblems(warnings)
	if err != nil {
		return nil, err
	}
	for _, step := range []func() error{d.checkAdopted, d.confirmWave, d.Ledger.Init} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	lock, err := d.Ledger.LockRepo(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Unlock()
	existing, err := d.Ledger.WorkerDirs()
	if err != nil {
		return nil, err
	}
	if len(existing) != len(before) {
		if _, err := d.preview(ctx); err != nil {
			return nil, err
		}
	}
	return d.createLocked(ctx, existing)
}

func (d *dispatch) createLocked(ctx context.Context, existing []ledger.WorkerDir) ([]*ledger.Worker, error) {
	byName, lastNumber := map[string]ledger.WorkerDir{}, 0
	for _, dir := range existing {
		byName[dir.Name], lastNumber = dir, dir.Number
	}
	if ledger.HasNoWorker(existing) {
		// The state folder may have been deleted. New workers must share nothing with those that it had.
		if err := machine.EndLostProcesses(d.Ledger); err != nil {
			return nil, err
		}
		lastPinned, err := d.Ledger.LastPinnedNumber(ctx, d.Repo.Pins)
		if err != nil {
			return nil, err
		}
		lastNumber = max(lastNumber, lastPinned)
	}
	// The environment and the files may be different by the time that the work lands.
	secrets, err := changes.SecretsNow(ctx, d.Repo, "")
	if err != nil {
		return nil, err
	}
	var workers []*ledger.Worker
	if err := d.storeFiles(ctx); err != nil {
		return nil, err
	}
	for _, b := range d.previews {
		if b.StandsFor != 0 {
			w, err := d.Ledger.Get(b.StandsFor)
			if err != nil {
				return workers, err
			}
			byName[b.Name] = w.WorkerDir
			workers = append(workers, d.adopt(b, w)...)
			continue
		}
		if !b.Adopted && b.Name != d.Pane {
			lastNumber++
			dir, err := d.createWorker(ctx, lastNumber, b, byName)
			if err != nil {
				return workers, err
			}
			byName[b.Name] = dir
		}
		workers = append(workers, byName[b.Name].Load())
		if _, err := byName[b.Name].LearnSecrets(secrets); err != nil {
			return workers, err
		}
	}
	return workers, nil
}

// adopt returns the workers of a brief that stands for an earlier worker.
func (d *dispatch) adopt(b Preview, w *ledger.Worker) []*ledger.Worker {
	if w.Pruned() {
		d.Notify.Progressf("skipping %s: it landed earlier, and has been pruned; --again repeats it", b.Name)
		return nil
	}
	d.Notify.Progressf("%s is the brief of worker %s, under a new name", text.Escape(b.File), w.Name)
	if review := w.Pair().Review; review != nil {
		return []*ledger.Worker{w, d.Ledger.WorkerOf(review)}
	}
	return []*ledger.Worker{w}
}

func (d *dispatch) createWorker(
	ctx context.Context, number int, b Preview, byName map[string]ledger.WorkerDir,
) (ledger.WorkerDir, error) {
	for _, name := range b.After {
		b.Stored.After = append(b.Stored.After, byName[name].Number)
	}
	b.Stored.Subject = byName[b.Subject].Number
	if b.Group != "" {
		b.Stored.Group.First = byName[b.Group+"-1"].Number
	}
	if b.Name == b.Group+"-1" {
		b.Stored.Group.First = number
	}
	box, err := d.inboxOf(ctx, b.Brief)
	if err == nil {
		err = box.AddSource(ctx, d.Ledger)
	}
	if err != nil {
		return ledger.WorkerDir{}, err
	}
	dir, err := d.Ledger.CreateWorker(number, b.Name, d.Label, b.Stored, b.Text)
	if err != nil {
		return dir, err
	}
	return dir, cmp.Or(d.keepStart(ctx, dir, b.Stored), saveGoal(dir, b.Brief))
}

func saveGoal(dir ledger.WorkerDir, b briefs.Brief) error {
	if b.Goal == "" || b.Goal == b.Title() {
		return nil
	}
	return dir.SaveGoal(b.Goal)
}

// startWorkers starts the new workers that can start, and waits until each has its brief.
func (d *dispatch) startWorkers(ctx context.Context, workers []*ledger.Worker) error {
	if d.OnCreated != nil {
		d.OnCreated(workers)
	}
	if d.Hold {
		return nil
	}
	wave := ledger.WaveOf(workers...)
	var started []*ledger.Worker
	var errs []error
	for _, w := range workers {
		// Nobody was asked about a worker with "after", even if those that it is after are accepted already.
		isUnconfirmed := w.Spec.NeedsHuman() && !d.Yes && len(w.Spec.After) > 0
		if isUnconfirmed || !wave.Ready(&w.Facts) {
			continue
		}
		fork := ""
		if len(w.Spec.After) == 0 && w.Spec.Seed == "" {
			fork = d.bases[w.Spec.Base].Commit
		}
		if err := d.lifecycle().Start(ctx, w, fork); err != nil {
			errs = append(errs, d.unlessNoSlot(err))
			continue
		}
		started = append(started, w)
	}
	return apperr.Join(append(errs, d.lifecycle().AwaitBriefs(ctx, started, d.Wait)))
}

// checkAdopted keeps run from taking an old worker for a new brief that only has the same name.
func (d *dispatch) checkAdopted() error {
	for _, b := range d.previews {
		if !b.Adopted || b.StandsFor != 0 || b.Subject != "" {
			continue
		}
		w, err := d.Ledger.Find(b.Name)
		if err != nil {
			return err
		}
		sameGoal := w.Spec.Digest == b.Stored.Digest
		sameTerms := slices.Equal(w.Spec.Check, b.Check) && slices.Equal(w.Spec.Owns, b.Owns)
		if w.LoadErr != nil || (sameGoal && sameTerms) {
			continue
		}
		if !sameGoal && w.Spec.Source != b.File {
			return apperr.Errorf("%s: the name %q is in use by a worker with another brief", b.File, w.Name).
				WithHint("choose another name, or prune that worker")
		}
		d.Notify.Warnf("%s differs from the brief that worker %q has, which stays; "+
			`"wavedeck resume %[2]s" takes new text, --owns and --check`, b.File, w.Name)
	}
	return nil
}

// inboxOf returns the inbox that gets the events of a brief's worker.
func (d *dispatch) inboxOf(ctx context.Context, b briefs.Brief) (inbox.Box, error) {
	owner, path, isElsewhere := strings.Cut(b.Notify, "@")
	if !isElsewhere {
		return inbox.Box{Ledger: d.origin, Owner: owner}, nil
	}
	there, err := ledgerAt(ctx, path)
	if err != nil {
		return inbox.Box{}, fmt.Errorf("%s: notify: %w", b.File, err)
	}
	return inbox.Box{Ledger: there, Owner: owner}, nil
}
