package verify

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/listing"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/pool"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// check runs the checks on the merged tree.
func (e *verifier) check(ctx context.Context) (stepResult, error) {
	_ = os.Remove(e.w.CheckLog())
	run := machine.Check{Tree: e.verdict.Merged, Title: "the work, merged"}
	run.HookCalls.PreCommit = e.needsPreCommit()
	if e.message != "" && e.keptApproval(e.message) == "" {
		run.HookCalls.Message = e.message // this saves the hook a checkout and a setup of its own
	}
	found, err := e.checkWith(ctx, run)
	if err == nil && found.result == worker.Pass {
		e.notePreCommitPass()
	}
	return found, err
}

func (e *verifier) checkWith(ctx context.Context, run machine.Check) (stepResult, error) {
	if len(e.checks) == 0 && !run.HookCalls.PreCommit {
		return e.withoutChecks()
	}
	// Pre-flight has not seen a check that was given to verify.
	if _, err := briefs.VetChecks("/bin/sh", e.checks); err != nil {
		return resultf(worker.Inconclusive, "%v", err)
	}
	failure, err := e.runChecks(ctx, run)
	if err == nil && failure != nil && failure.IsSetup && !failure.TimedOut {
		failure, err = e.runChecks(ctx, run) // an install often fails by chance
	}
	e.verdict.NotRun = 0
	if failure != nil && failure.Hook != worktree.CommitMsg {
		e.verdict.NotRun = len(e.checks) - slices.Index(e.checks, failure.Command) - 1
	}
	switch {
	case err != nil:
	case failure != nil && failure.Hook == worktree.PreCommit:
		return e.afterPreCommit(ctx, failure, run)
	case failure != nil && failure.Hook == worktree.CommitMsg:
		e.messageRefusal, failure = failure, nil
	}
	if ranHook := run.HookCalls.PreCommit && (failure == nil || !failure.IsSetup); err == nil && ranHook {
		err = e.keepPreCommitPass(e.snapshot.Tree)
	}
	switch {
	case err != nil:
		return stepResult{}, err
	case len(e.leaks) > 0:
		// Neither a pass nor a failure need be this tree's. The next caller may have another environment.
		e.verdict.Provisional = true
		return resultf(worker.Inconclusive, "the check may have used the code of another checkout:\n%s", few(e.leaks))
	case failure == nil && len(e.checks) == 0:
		return e.withoutChecks()
	case failure == nil:
		return e.checkWithBaseJudges(ctx)
	}
	isBroken, err := e.brokeDeps(ctx, failure)
	e.verdict.Output = failure.output
	if err != nil {
		return stepResult{}, err
	} else if isBroken {
		return resultf(worker.Fail, "%s", failure)
	}
	if !failure.blamesWork() {
		e.verdict.Provisional = failure.IsSetup || failure.BlamesSandbox
		return resultf(worker.Inconclusive, "%s", failure)
	}
	return e.blameWorkOrBase(ctx, failure)
}

func (e *verifier) withoutChecks() (stepResult, error) {
	if len(e.changes) == 0 {
		return resultf(worker.Pass, "no check is needed")
	}
	return resultf(worker.Inconclusive, "there is no check, and the work changes %s", text.Count(len(e.changes), "file"))
}

// prove checks that the work's new tests fail without the rest of the work.
func (e *verifier) prove(ctx context.Context) (stepResult, error) {
	tests := slices.DeleteFunc(slices.Clone(e.changes), func(c worktree.Change) bool {
		return c.Status == worktree.Deleted || !briefs.Match(e.w.Spec.Prove, c.Path)
	})
	switch {
	case len(tests) == 0:
		globs := text.Clip(strings.Join(e.w.Spec.Prove, ", "), 80)
		return resultf(worker.Fail, "no new or changed file matches prove (%s)", globs)
	case len(e.checks) == 0:
		return resultf(worker.Inconclusive, "there is no check to run the new tests")
	}
	tree, err := e.repo.Overlay(ctx, e.onto, tests)
	if err != nil {
		return stepResult{}, err
	}
	names := text.QuoteList(worktree.Paths(tests))
	failure, err := e.runChecks(ctx, machine.Check{Tree: tree, Title: "the base with only the new tests, which should fail"})
	switch {
	case err != nil:
		return stepResult{}, err
	case failure == nil:
		return resultf(worker.Fail,
			"the check passes on the base with only %s added, so those tests do not test the change", names)
	case !failure.blamesWork():
		e.verdict.Output = failure.output
		return resultf(worker.Inconclusive, "on the base with only the new tests, %s", failure)
	}
	return resultf(worker.Pass, "without the change, the check fails on %s", names)
}

func (e *verifier) scratch() string { return workspace.CheckScratch(e.w) }

// runInCheckout runs the setup and the checks in a clean checkout, up to the first that fails. It leaves no process and no
// checkout behind. A fault of the machine is an error, not a failure.
func (e *verifier) runInCheckout(ctx context.Context, run machine.Check) (_ *failure, err error) {
	port, lease, err := e.w.CheckPort()
	if err != nil {
		return nil, err
	}
	defer lease.Unlock()
	slot, err := pool.TakeSlot(ctx, e.repo, e.w.Ledger)
	if err != nil {
		return nil, err
	}
	defer crashpoint.Hit("remove checkout")
	defer slot.Release(context.WithoutCancel(ctx))
	slot.Cold, e.checkDir = run.Cold, slot.Dir
	processes := machine.CheckProcesses(e.w.WorkerDir)
	processes.Dir = slot.Dir
	sh, err := openRunner(processes, e.w.CheckLog())
	if err != nil {
		return nil, err
	}
	sh.vars = append(sh.vars, slot.Mark())
	defer workspace.ConfinementOf(e.w).GuardChecks(e.repo)()
	ctx, closeNetwork := context.WithCancel(ctx)
	defer closeNetwork()
	space := workspace.OfCheck(e.repo, e.w, slot.Dir, port, e.onto, run.Tree)
	space.AlsoRead = e.hooks.Folders()
	defer func() {
		err = errors.Join(err, sh.close())
		// The verdict stands if these fail. The next check, or prune, tries again.
		_, _ = listing.RemoveAll(e.scratch()), space.RemoveTemporaryFiles()
	}()
	if err := space.RemoveTemporaryFiles(); err != nil { // the last check may have been killed
		return nil, err
	}
	sh.log("# " + run.Title)
	commit, err := run.Commit(ctx, e.repo, e.w)
	if err != nil {
		return nil, err
	}
	if err := e.makeCheckout(ctx, slot, commit, run); err != nil {
		return nil, err
	}
	install := space.Install(e.settings)
	install.IsBase, install.Patience = run.OntoIsBase && e.onlyInstalls, e.timeout
	if run.OntoIsBase && !e.onlyInstalls && slot.ShouldInstallOnBase(install, func() ([]string, error) {
		changes, err := e.repo.Changes(ctx, e.onto, run.Tree)
		return worktree.Paths(changes), err
	}) {
		return nil, errNotInstalled
	}
	if len(e.settings.Teardown) > 0 && !e.onlyInstalls {
		defer func() {
			_ = sh.close() // the cleanup above reports its error
			// Its failure is in the log, and says nothing of the work.
			_ = tearDown(context.WithoutCancel(ctx), e.w, space, e.settings.Teardown)
		}()
	}
	runCommand := func(command, subfolder string, isSetup bool) (*failure, error) {
		f, err := sh.run(ctx, space, subfolder, command, e.timeout)
		if !isSetup {
			e.addLeaks(sh.leaks)
		}
		if err != nil || f == nil {
			return nil, err
		}
		f.IsSetup = isSetup
		if err := f.machineFault(slot.Dir, f.tempDir); err != nil {
			e.verdict.Output = f.output
			return nil, err
		}
		return f, nil
	}
	if f, err := installDeps(ctx, slot, install, sh, runCommand); err != nil || f != nil || e.onlyInstalls {
		return f, err
	}
	for _, command := range e.settings.Setup {
		if f, err := runCommand(command, "", true); err != nil || f != nil {
			return f, err
		}
	}
	runHook := func(name, command string) (*failure, error) {
		f, err := runCommand(command, "", false)
		if f != nil {
			f.Hook = name
		}
		return f, err
	}
	if run.HookCalls.PreCommit {
		if f, err := e.runPreCommit(ctx, commit, run.Tree, runHook); err != nil || f != nil {
			return f, err
		}
	}
	for _, command := range e.checks {
		if f, err := runCommand(command, e.w.Spec.Dir, false); err != nil || f != nil {
			return f, err
		}
	}
	return e.runLastHooks(ctx, run, runHook)
}

func (e *verifier) addLeaks(leaks []string) {
	e.leaks = slices.Compact(slices.Sorted(slices.Values(append(e.leaks, leaks...))))
}

// makeCheckout makes the clean checkout and a new scratch folder.
func (e *verifier) makeCheckout(ctx context.Context, slot *pool.Slot, commit string, run machine.Check) error {
	if err := listing.RemoveAll(e.scratch()); err != nil {
		return err
	}
	err := os.MkdirAll(e.scratch(), 0o700)
	for path, content := range run.ScratchFiles {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o700))
	}
	if err != nil {
		return err
	}
	confinement := workspace.ConfinementOf(e.w)
	err = slot.Through(confinement.Git(e.repo), e.included, e.settings.Deps).Checkout(ctx, slot.Dir, commit, e.w.Ledger.WithRepoLock)
	if err == nil {
		err = confinement.ReadyCheckout(ctx, e.repo, slot.Dir, "", "")
	}
	if err != nil {
		return err
	}
	crashpoint.Hit("checkout")
	return slot.Include(e.repo)
}

// runAndConfirm is runInCheckout. If a failure's output speaks of a full disk or a kill, and nothing else shows one, it runs
// the checks again and believes that run: a test may print those words, and a build that fails often frees its space.
func (e *verifier) runAndConfirm(ctx context.Context, run machine.Check) (*failure, error) {
	f, err := e.runInCheckout(ctx, run)
	if errors.Is(err, errNotInstalled) {
		if err := e.installOnBase(ctx, run); err != nil {
			return nil, err
		}
		run.OntoIsBase = false // if that failed, the work may have mended it
		f, err = e.runInCheckout(ctx, run)
	}
	run.OntoIsBase = false
	if err != nil || f == nil || !f.mentionsMachineFault() {
		return f, err
	}
	run.Title += ", again, because the output spoke of a full disk or a kill"
	return e.runInCheckout(ctx, run)
}
