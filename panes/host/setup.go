package host

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/disk"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/screen"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// setUp runs the setup commands in the pane, one after the other.
func (h *host) setUp(w *ledger.Worker) error {
	commands := h.settings.Setup
	if len(commands) == 0 {
		return nil
	}
	// What setup changes is nobody's fault. But the hooks are copied first, since it may rewrite them.
	look := func() { workspace.ConfinementOf(w).GuardTurn()() }
	look()
	defer look()
	for _, command := range commands {
		launched, err := h.prepare(worker.Preparing, func(ledger.Edit) error { return nil })
		if err != nil {
			return err
		}
		root, err := h.start(launched, workspace.Program{Argv: proc.Shell(command), MayLinger: true})
		if err == nil {
			err = h.waitForExit(root, func(context.Context) {})
		}
		if err != nil {
			return h.explainSetup(launched, err)
		}
	}
	go func() { _ = disk.SyncAll(w.Worktree()) }() // setup is not run again after a power cut, but the agent need not wait
	if len(w.Rounds) == 0 {
		return recordSetupChanges(context.TODO(), w)
	}
	return nil
}

// explainSetup adds to the error of a setup command what its sandbox refused it, if anything.
func (h *host) explainSetup(w *ledger.Worker, failure error) error {
	if hosts := h.dir.Load().RefusedHosts(); len(hosts) > 0 {
		return fmt.Errorf("%w in setup; the sandbox refused %s; to allow that, %s", failure, strings.Join(hosts, ", "), sandbox.AllowLine(hosts))
	}
	var output string
	h.pane.Look(func(s *screen.Screen) { output = s.Text() })
	if space, err := workspace.OfWorker(h.signalCtx, w); err == nil {
		if obstacle := space.Obstacle(h.signalCtx, "", output); obstacle != "" {
			return fmt.Errorf("%w in setup; %s", failure, obstacle)
		}
	}
	return fmt.Errorf("%w in setup", failure)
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
