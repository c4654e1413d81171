package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// findStart answers briefs.RepoState.Start.
func (p *preflight) findStart(ctx context.Context, b briefs.Brief) (start briefs.Start, err error) {
	switch {
	case b.From == briefs.OwnFiles && p.Repo.Here == "":
		return start, errors.New("a bare repository has no files to start from")
	case b.From != "" && b.From != briefs.OwnFiles:
		source, err := p.Ledger.Find(b.From)
		if err == nil {
			err = changes.RequireWorktree(source)
		}
		if err != nil {
			return start, err
		}
		start = briefs.Start{
			Base: source.Spec.Base, On: source.CarriedBranch(), Worker: source.Number,
			Confined: source.Spec.Sandbox, ByOutsider: source.Spec.ForOutsider,
		}
	}
	if b.On == "" {
		if on := p.sameBranchAsBase(ctx, b); on != nil {
			start.On = on
		}
		return start, nil
	}
	on, err := p.findCarried(ctx, b.On)
	start.Base, start.On = on.Base, on.On
	start.Confined, start.ByOutsider = start.Confined || on.ByOutsider, start.ByOutsider || on.ByOutsider
	return start, err
}

// storeFiles commits, as they are now, the files that the new briefs start from and those that they attach.
func (d *dispatch) storeFiles(ctx context.Context) (err error) {
	seeds := map[int]string{} // so that rivals start from the very same files
	for i := range d.previews {
		b := &d.previews[i]
		if b.Adopted {
			continue
		}
		if b.Attachments, err = d.Repo.CommitAttachments(ctx, b.FilesToAttach()); err != nil {
			return fmt.Errorf("the evidence of %q: %w", b.Name, err)
		}
		b.Stored.Attachments = b.Attachments
		if b.From == "" {
			continue
		}
		if seeds[b.Start.Worker] == "" {
			if seeds[b.Start.Worker], err = d.seedFrom(ctx, b.Start.Worker); err != nil {
				return fmt.Errorf("from %s: %w", text.Escape(b.From), err)
			}
		}
		b.Stored.Seed, b.Stored.SeedWorker = seeds[b.Start.Worker], b.Start.Worker
	}
	return nil
}

// seedFrom commits a worker's change. Number 0 is the caller's uncommitted change.
func (d *dispatch) seedFrom(ctx context.Context, number int) (string, error) {
	if number == 0 {
		head, err := d.Repo.Resolve(ctx, "")
		if err != nil {
			return "", err
		}
		given := d.filesGivenToWorkers()
		tree, err := d.Repo.CaptureOwnCheckout(ctx, func(path string) bool {
			return slices.ContainsFunc(given, func(file string) bool {
				return file == path || strings.HasSuffix(file, "/") && strings.HasPrefix(path, file+"wavedeck-")
			})
		})
		if err != nil {
			return "", err
		}
		return d.Repo.Commit(ctx, tree, "Start from uncommitted work", head.Commit)
	}
	source, err := d.Ledger.Get(number)
	if err != nil {
		return "", err
	}
	work, err := changes.WorkOf(ctx, d.Repo, source)
	if err != nil {
		return "", err
	}
	return d.Repo.Commit(ctx, work.Tree, "Start from the work of "+source.Name, work.From)
}

// keepStart keeps a new worker's commits from git's garbage collection, and has it follow a branch that is only remote.
func (d *dispatch) keepStart(ctx context.Context, dir ledger.WorkerDir, spec worker.Spec) error {
	for _, commit := range []string{spec.Seed, spec.Attachments} {
		if commit == "" {
			continue
		}
		if _, err := d.Repo.Pin(ctx, dir.SnapshotRefs(), commit); err != nil {
			return err
		}
	}
	if on := spec.On; on != nil && spec.Base == on.Tracking {
		_, err := dir.UpdatePushed(ctx, on.Follow)
		return err
	}
	return nil
}

// sendAttachments keeps further attachments from git's garbage collection, and gives them to the worker's machine.
func (a *App) sendAttachments(ctx context.Context, w *ledger.Worker, commit string) error {
	if commit == "" {
		return nil
	}
	if _, err := a.Repo.Pin(ctx, w.SnapshotRefs(), commit); err != nil {
		return err
	}
	return machine.Of(w).Prepare(ctx, a.Repo, commit)
}
