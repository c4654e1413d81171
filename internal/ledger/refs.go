package ledger

import (
	"context"
	"path"
	"strings"
)

const snapshotRefs, prunedRefs = "snapshots", "pruned"

// SnapshotRefs names the group of refs that keeps the worker's snapshots.
func (d WorkerDir) SnapshotRefs() string { return path.Join(snapshotRefs, d.FolderName()) }

// PrunedRefs names the group of refs that outlives the worker's worktree.
func (d WorkerDir) PrunedRefs() string { return path.Join(prunedRefs, d.FolderName()) }

// LastPinnedNumber returns the highest number of a worker that has refs, in any state folder, or 0.
func (l *Ledger) LastPinnedNumber(ctx context.Context, pins func(ctx context.Context, group string) ([]string, error)) (last int, err error) {
	for _, group := range []string{snapshotRefs, prunedRefs} {
		refs, err := pins(ctx, group)
		if err != nil {
			return 0, err
		}
		for _, ref := range refs {
			_, rest, _ := strings.Cut(ref, group+"/")
			if dir, ok := l.parseWorkerDir(rest); ok {
				last = max(last, dir.Number)
			}
		}
	}
	return last, nil
}
