package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/worktree"
)

func (e *verifier) check(ctx context.Context) (stepResult, error) {
	switch {
	case len(e.checks) == 0 && len(e.changes) == 0:
		return resultf(ledger.Pass, "no check is needed")
	case len(e.checks) == 0:
		return resultf(ledger.Inconclusive, "there is no check, and the work changes %s", count(len(e.changes), "file"))
	}
	_ = os.Remove(e.w.CheckLog())
	failure, err := e.runChecks(ctx, e.verdict.Merged, "the work, merged")
	switch {
	case err != nil:
		return stepResult{}, err
	case failure == nil:
		return resultf(ledger.Pass, "%s passed", count(len(e.checks), "check"))
	}
	e.verdict.Output = failure.output
	if !failure.blamesWork() {
		return stepResult{ledger.Inconclusive, failure.String()}, nil
	}
	return stepResult{ledger.Fail, failure.String()}, nil
}

func (e *verifier) prove(ctx context.Context) (stepResult, error) {
	tests := slices.DeleteFunc(slices.Clone(e.changes), func(c worktree.Change) bool {
		return c.Status == "deleted" || !briefs.Match(e.w.Spec.Prove, c.Path)
	})
	switch {
	case len(tests) == 0:
		return resultf(ledger.Fail, "no new or changed file matches prove (%s)", text.Clip(strings.Join(e.w.Spec.Prove, ", "), 80))
	case len(e.checks) == 0:
		return resultf(ledger.Inconclusive, "there is no check to run the new tests")
	}
	tree, err := e.repo.Overlay(ctx, e.onto, tests)
	if err != nil {
		return stepResult{}, err
	}
	switch failure, err := e.runChecks(ctx, tree, "the base with only the new tests, which should fail"); {
	case err != nil:
		return stepResult{}, err
	case failure == nil:
		return resultf(ledger.Fail, "the check passes on the base with only %s added, so those tests do not test the change", text.QuoteList(paths(tests)))
	case !failure.blamesWork():
		e.verdict.Output = failure.output
		return resultf(ledger.Inconclusive, "on the base with only the new tests, %s", failure)
	}
	return resultf(ledger.Pass, "without the change, the check fails on %s", text.QuoteList(paths(tests)))
}

// runChecks runs the setup and the checks in a clean checkout of tree, up to the
// first that fails. It leaves no process and no checkout behind.
func (e *verifier) runChecks(ctx context.Context, tree, what string) (_ *failure, err error) {
	port, lease, err := e.w.CheckPort()
	if err != nil {
		return nil, err
	}
	defer lease.Unlock()
	dir := e.w.CheckDir()
	sh, err := openShell(dir, e.w.CheckLog(), port, e.sweep)
	if err != nil {
		return nil, err
	}
	defer func() {
		err = errors.Join(err, sh.close())
		// The verdict stands if this fails; the next check, or prune, tries again.
		_ = e.repo.RemoveCheckout(ctx, dir, e.w.Ledger.WithRepoLock)
		crashpoint.Hit("remove checkout")
	}()
	sh.say("# " + what)
	commit, err := e.repo.Commit(ctx, tree, "Check of "+e.w.Name, e.onto)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(e.w.Ledger.ChecksDir(), 0o700); err != nil {
		return nil, err
	}
	if err := e.repo.Checkout(ctx, dir, commit, e.w.Ledger.WithRepoLock); err != nil {
		return nil, err
	}
	crashpoint.Hit("checkout")
	if err := e.repo.CopyIncluded(ctx, dir); err != nil {
		return nil, err
	}
	limit := cmp.Or(e.w.Spec.CheckTimeout, briefs.DefaultCheckTimeout)
	for i, command := range slices.Concat(e.settings.Setup, e.checks) {
		if f, err := sh.run(command, limit); err != nil {
			return nil, err
		} else if f != nil {
			f.setup = i < len(e.settings.Setup)
			return f, nil
		}
	}
	return nil, nil
}

// A failure is a command that did not exit 0.
type failure struct {
	command  string
	how      string // "exit status 1", "timed out after 10m0s"
	output   string
	setup    bool
	timedOut bool
}

// blamesWork reports whether the failure says something about the work.
func (f *failure) blamesWork() bool { return !f.setup && !f.timedOut }

func (f *failure) String() string {
	what := fmt.Sprintf("%q: %s", text.Clip(f.command, 120), f.how)
	if f.setup {
		what = "setup " + what
	}
	const most = 5
	lines := slices.DeleteFunc(strings.Split(f.output, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	for _, line := range lines[max(0, len(lines)-most):] {
		what += "\n| " + text.Clip(line, 200)
	}
	return what
}
