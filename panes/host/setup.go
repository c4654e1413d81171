package host

import (
	"context"
	"errors"
	"fmt"
	"log"
	"runtime"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/disk"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/pool"
	"github.com/wavedeck/wavedeck/panes/screen"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// setUp installs the dependencies, and runs the setup commands in the pane.
func (h *host) setUp(w *ledger.Worker) error {
	if len(h.settings.Deps.Commands)+len(h.settings.Setup) == 0 {
		return nil
	}
	runtime.SetDefaultGOMAXPROCS() // to copy and read many files
	defer runtime.GOMAXPROCS(1)
	// What setup changes is nobody's fault. But the hooks are copied first, since it may rewrite them.
	look := func() { workspace.ConfinementOf(w).GuardTurn()() }
	look()
	defer look()
	if err := h.install(); err != nil {
		return err
	}
	if err := h.runEach("setup", h.settings.Setup, true); err != nil {
		return err
	}
	go func() { _ = disk.SyncAll(w.Worktree()) }() // setup is not run again after a power cut, but the agent need not wait
	if len(w.Rounds) == 0 {
		return recordSetupChanges(context.TODO(), w)
	}
	return nil
}

// install gives the worktree the result of deps.
func (h *host) install() error {
	if len(h.settings.Deps.Commands) == 0 {
		return nil
	}
	w, err := h.beginStep("")
	if err != nil {
		return err
	}
	space, err := workspace.OfWorker(h.signalCtx, w)
	if err != nil {
		return err
	}
	in := space.Install(h.settings)
	in.IsBase = len(w.Rounds) == 0 && len(w.Spec.After) == 0 && w.Spec.Subject == 0 && w.Spec.Seed == "" && w.Spec.On == nil
	in.Run = func() error { return h.runEach("deps", in.Commands, false) }
	in.Say = func(line string) {
		log.Print(line)
		_, _ = h.beginStep(line) // the next step meets the same error
	}
	if err = pool.OfWorker(w.WorkerDir).Install(h.signalCtx, in); errors.Is(err, context.Canceled) {
		return errStopped
	}
	return err
}

// beginStep records what is being done to prepare the worktree.
func (h *host) beginStep(what string) (*ledger.Worker, error) {
	return h.prepare(worker.Preparing, func(e ledger.Edit) error {
		e.Launch.Detail = what
		return nil
	})
}

// runEach runs the commands of a setting in the pane, one after the other.
func (h *host) runEach(setting string, commands []string, mayLinger bool) error {
	for _, command := range commands {
		launched, err := h.beginStep("running " + setting)
		if err != nil {
			return err
		}
		root, err := h.start(launched, workspace.Program{Argv: proc.Shell(command), MayLinger: mayLinger})
		if err == nil {
			err = h.waitForExit(root, func(context.Context) {})
		}
		if err != nil {
			return h.explainSetup(launched, fmt.Errorf("%w in %s", err, setting))
		}
	}
	return nil
}

// explainSetup adds to the error of a setup command what its sandbox refused it, if anything.
func (h *host) explainSetup(w *ledger.Worker, failure error) error {
	if hosts := h.dir.Load().RefusedHosts(); len(hosts) > 0 {
		return fmt.Errorf("%w; the sandbox refused %s; to allow that, %s", failure, strings.Join(hosts, ", "), sandbox.AllowLine(hosts))
	}
	var output string
	h.pane.Look(func(s *screen.Screen) { output = s.Text() })
	if space, err := workspace.OfWorker(h.signalCtx, w); err == nil {
		if obstacle := space.Obstacle(h.signalCtx, "", output); obstacle != "" {
			return fmt.Errorf("%w; %s", failure, obstacle)
		}
	}
	return failure
}

// recordSetupChanges records what setup has changed, so that this is not taken for the worker's work.
func recordSetupChanges(ctx context.Context, w *ledger.Worker) error {
	repo, err := worktree.Reopen(ctx, w.Ledger.Checkout)
	if err != nil {
		return err
	}
	now, err := repo.Capture(ctx, w.Worktree())
	if err != nil {
		return err
	}
	made, err := repo.Changes(ctx, w.Fork, now.Tree)
	if err == nil && w.Spec.Seed != "" {
		made, now.Tree, err = withoutSeed(ctx, repo, w, made)
	}
	if err != nil || len(made) == 0 {
		return err
	}
	if err := repo.KeepAsSetUp(ctx, w.Worktree(), w.SnapshotRefs(), now); err != nil {
		return err
	}
	_, err = w.Update(ctx, func(e ledger.Edit) error {
		e.SetupTree, e.SetupLeft = now.Tree, nil
		for _, change := range made[:min(len(made), 100)] {
			e.SetupLeft = append(e.SetupLeft, change.Path)
		}
		return nil
	})
	return err
}

// withoutSeed leaves out the files that the worker was started from, which are its own even if setup rewrote them. It
// returns the other changes, and the tree that they make of its fork.
func withoutSeed(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, made []worktree.Change) ([]worktree.Change, string, error) {
	seeded, err := repo.Changes(ctx, w.Fork, w.Spec.Seed)
	if err != nil {
		return nil, "", err
	}
	isSeeded := map[string]bool{}
	for _, c := range seeded {
		isSeeded[c.Path] = true
	}
	made = slices.DeleteFunc(made, func(c worktree.Change) bool { return isSeeded[c.Path] })
	tree, err := repo.Overlay(ctx, w.Fork, made)
	return made, tree, err
}

// attach puts the brief's attachments in the worktree, unless this host has put them there.
func (h *host) attach(w *ledger.Worker) error {
	commit := w.Spec.Attachments
	if commit == "" || commit == h.attached {
		return nil
	}
	repo, err := worktree.Reopen(context.TODO(), w.Ledger.Checkout)
	if err == nil {
		err = repo.WriteAttachments(context.TODO(), commit, w.Worktree(), w.Spec.Dir)
	}
	if err != nil {
		return fmt.Errorf("cannot give it its evidence: %w", err)
	}
	h.attached = commit
	return nil
}
