package land

import (
	"context"
	"slices"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

// maxFailedBatches is how many batches in a row may land nothing. After that the base itself is likely to be broken,
// and landing the workers one at a time runs the checks less often.
const maxFailedBatches = 3

// batches groups the workers that may be checked together, and keeps their order. Rivals never are.
func (l *landing) batches(workers []*ledger.Worker) (groups [][]*ledger.Worker) {
	for _, w := range workers {
		branch := l.to.SharedBranch(w)
		if !l.Batch || branch == "" || w.InGroup() {
			continue
		}
		i := slices.IndexFunc(groups, func(group []*ledger.Worker) bool { return l.to.SharedBranch(group[0]) == branch })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], w)
	}
	return slices.DeleteFunc(groups, func(group []*ledger.Worker) bool { return len(group) < 2 })
}

// checkTogether returns the workers below the first bad one, which have passed together, and the rest above it.
func (l *landing) checkTogether(ctx context.Context, workers []*ledger.Worker) (good []*candidate, rest []*ledger.Worker, err error) {
	layers := l.stack(ctx, workers)
	if ctx.Err() != nil || len(layers) < 2 {
		return nil, nil, ctx.Err()
	}
	passing, err := l.longestPassing(ctx, layers)
	if err != nil {
		return nil, nil, err
	}
	if l.failedBatches++; passing > 0 {
		l.failedBatches = 0
	}
	if l.failedBatches < maxFailedBatches {
		for _, layer := range layers[min(passing+1, len(layers)):] {
			rest = append(rest, layer.Worker)
		}
	}
	verdicts, err := verify.RecordPass(ctx, layers[:passing])
	for i, v := range verdicts {
		good = append(good, &candidate{worker: layers[i].Worker, verdict: v, onto: layers[i].Parent()})
	}
	return good, rest, err
}

// stack puts the workers' changes on one another. It passes over those that cannot share a check.
func (l *landing) stack(ctx context.Context, workers []*ledger.Worker) (layers []*verify.Layer) {
	var top *verify.Layer
	for _, w := range workers {
		layer, err := verify.Stack(ctx, w, top, l.toVerify(w))
		if err != nil || layer == nil || layer.Worker.Peers(nil).CheckReview(layer.Verdict().Tree) != nil {
			continue
		}
		// The hook's answer is kept, so it is not asked again when the layer lands.
		if _, err := commitMessage(ctx, l.repo, layer.Worker, layer.Verdict(), layer.Parent(), &l.Options); err == nil {
			layers, top = append(layers, layer), layer
		}
	}
	return layers
}

// longestPassing returns a number n such that the first n layers pass together, and the first n+1 do not.
func (l *landing) longestPassing(ctx context.Context, layers []*verify.Layer) (int, error) {
	good, bad := 0, len(layers)+1
	for try := len(layers); bad-good > 1; try = (good + bad) / 2 {
		l.Notify.Progressf("checking a batch of %s, up to %s", text.Count(try, "worker"), layers[try-1].Worker.Name)
		passed, err := verify.CheckStack(ctx, layers[:try])
		if err != nil {
			return 0, err
		}
		if passed {
			good = try
		} else {
			bad = try
		}
	}
	return good, nil
}
