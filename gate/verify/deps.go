package verify

import (
	"context"
	"errors"
	"regexp"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/pool"
)

// errNotInstalled ends a run before its first command, because its dependencies are to be installed on the base.
var errNotInstalled = errors.New("the dependencies are not installed")

// installOnBase runs deps in a checkout of the base, where no worker's code can sway a result that all workers will use.
// A failure is in the log, and says nothing of the work.
func (e *verifier) installOnBase(ctx context.Context, run machine.Check) error {
	trees, err := e.repo.Trees(ctx, e.onto)
	if err != nil {
		return err
	}
	base := *e
	base.onlyInstalls = true
	_, err = base.runInCheckout(ctx, machine.Check{Tree: trees[0], Onto: run.Onto, OntoIsBase: true, Title: "the base, to install its dependencies"})
	return err
}

// installDeps gives the checkout the result of deps. It returns the failure of a command, if they had to run.
func installDeps(ctx context.Context, slot *pool.Slot, in pool.Install, sh *runner,
	run func(command, subfolder string, isSetup bool) (*failure, error)) (f *failure, err error) {
	in.Say = func(line string) { sh.log("# " + text.Escape(line)) }
	in.Run = func() (err error) {
		sh.endsEach = true
		defer func() { sh.endsEach = false }()
		for _, command := range in.Commands {
			if f, err = run(command, "", true); err != nil {
				return err
			} else if f != nil {
				f.IsDeps = true
				return errors.New(f.String())
			}
		}
		return nil
	}
	if err = slot.Install(ctx, in); f != nil {
		return f, nil
	}
	return nil, err
}

// brokeDeps reports whether the work is why deps has failed, as when it adds a package to a manifest and not to the
// lockfile. The base may install from a cache, so its success does not show that the network works.
func (e *verifier) brokeDeps(ctx context.Context, f *failure) (bool, error) {
	networkFault := regexp.MustCompile(`(?i)network|time[d ]*out|ECONN|ENOTFOUND|EAI_AGAIN|fetch.fail|resolve host|name resolution|` +
		`connect|certificate|\b(E|FETCH_|HTTP |error |status )(40[137]|429|50\d)\b`)
	if !f.IsDeps || f.TimedOut || f.BlamesSandbox || networkFault.MatchString(f.output) {
		return false, nil
	}
	alone := *e
	alone.checks = nil
	onBase, err := alone.runChecks(ctx, machine.Check{Tree: e.verdict.Onto, Title: "the base alone, to see whether it installs"})
	return err == nil && onBase == nil, err
}
