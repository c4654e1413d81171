package land

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/worktree"
)

// maxFailedBatches is how many batches in a row may land nothing. After that the base itself is likely to be broken,
// and landing the workers one at a time runs the checks less often.
const maxFailedBatches = 3

// landBatches lands as many of the workers as it can in batches, and leaves the others to be landed one at a time.
// That also gives each of those its own verdict or refusal. The workers have one base, and predecessors come first.
func landBatches(ctx context.Context, repo *worktree.Repo, pending []*ledger.Worker, o Options) error {
	for failed := 0; failed < maxFailedBatches; {
		layers, err := stack(ctx, repo, pending, o)
		if err != nil || len(layers) < 2 {
			return err
		}
		good, err := longestPassing(ctx, layers, o)
		if err = cmp.Or(changes.CheckConfig(ctx, repo, pending[0].Ledger), err); err != nil { // a check may have damaged it
			return err
		}
		landed, err := landLayers(ctx, repo, layers[:good], o)
		if err != nil {
			return err
		}
		failed++
		if landed {
			failed = 0
		}
		if !landed && good > 0 {
			continue // something changed during the check
		}
		pending = nil
		for _, layer := range layers[min(good+1, len(layers)):] {
			pending = append(pending, layer.Worker)
		}
	}
	return nil
}

// stack puts the workers' changes on one another. It passes over those that cannot share a check.
func stack(ctx context.Context, repo *worktree.Repo, workers []*ledger.Worker, o Options) ([]*verify.Layer, error) {
	var layers []*verify.Layer
	var top *verify.Layer
	for _, w := range workers {
		w, err := resolveIntent(ctx, repo, w.WorkerDir)
		if err != nil || w.State() == worker.Landed || w.InGroup() || checkAcceptable(w, o) != nil {
			continue
		}
		layer, err := verify.Stack(ctx, w, top, o.toVerify(w))
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil || layer == nil {
			continue
		}
		if _, err := approval(layer.Worker, layer.Verdict()); err != nil {
			continue
		}
		// The hook's answer is kept, so it is not asked again when the layer lands.
		if _, err := commitMessage(ctx, repo, layer.Worker, layer.Verdict(), layer.Parent(), &o); err == nil {
			layers, top = append(layers, layer), layer
		}
	}
	return layers, nil
}

// longestPassing returns a number n such that the first n layers pass together, and the first n+1 do not.
func longestPassing(ctx context.Context, layers []*verify.Layer, o Options) (int, error) {
	good, bad := 0, len(layers)+1
	for try := len(layers); bad-good > 1; try = (good + bad) / 2 {
		o.Notify.Progressf("checking a batch of %s, up to %s", text.Count(try, "worker"), layers[try-1].Worker.Name)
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

// landLayers moves the base to the top of layers that passed together. It reports false if there are none, or if a
// worker or the base has changed meanwhile, or a hook refuses a message.
func landLayers(ctx context.Context, repo *worktree.Repo, layers []*verify.Layer, o Options) (bool, error) {
	if len(layers) == 0 {
		return false, nil
	}
	verdicts, err := verify.RecordPass(ctx, layers)
	if err != nil {
		return false, err
	}
	var commits []checkedCommit
	for i, layer := range layers {
		c := checkedCommit{worker: layer.Worker, verdict: verdicts[i]}
		if accept(ctx, c.worker, c.verdict, o) != nil {
			return false, ctx.Err()
		}
		if c.message, err = commitMessage(ctx, repo, c.worker, c.verdict, layer.Parent(), &o); err != nil {
			return false, ctx.Err()
		}
		commits = append(commits, c)
	}
	err = moveBase(ctx, repo, commits...)
	if errors.Is(err, worktree.ErrMoved) {
		return false, nil
	}
	return err == nil, err
}

// byBase groups the workers that can land by their base branch, and keeps their order.
func byBase(workers []*ledger.Worker) (groups [][]*ledger.Worker) {
	for _, w := range workers {
		if w.Spec.BaseBranch == "" {
			continue
		}
		i := slices.IndexFunc(groups, func(group []*ledger.Worker) bool { return group[0].Spec.BaseBranch == w.Spec.BaseBranch })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], w)
	}
	return groups
}
