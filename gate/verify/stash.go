package verify

import (
	"context"
	"strings"

	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
)

// artefactAndStash adds to the artefact step what the worker has done with the stash. It looks even if that step fails,
// because an entry that was taken must be put back in any case.
func (e *verifier) artefactAndStash(ctx context.Context) (stepResult, error) {
	found, err := e.artefact(ctx)
	if err != nil {
		return found, err
	}
	from := changes.StartCommit(e.w)
	if e.origin != nil && !e.origin.Unrelated {
		from = e.origin.From
	}
	use, err := changes.ExamineStash(ctx, e.repo, e.w, from, e.snapshot.Tree)
	if err != nil {
		return found, err
	}
	if len(use.Taken) > 0 {
		taken := few(use.Taken) + "\ntake that change out of the files, and leave the stash alone"
		if found.result == worker.Pass {
			found = stepResult{result: worker.Inconclusive, detail: taken}
		} else {
			found.detail += "\n" + taken
		}
	}
	if e.verdict.Stashed = use.Forgotten; len(use.Forgotten) > 0 {
		found.detail += "\nnot in the work: " + strings.Join(use.Forgotten, ", ")
	}
	return found, nil
}
