package worktree

import (
	"context"
	"slices"
	"strings"
)

// Git runs a filter in the checkout that it reads or writes. A filter such as "python -m tool" or "./scripts/clean"
// would then run a sandboxed worker's code outside its sandbox. Turning a filter off is no answer: it may encrypt. So
// on a sandboxed worker's files, any filter fails that is not known to ignore what is in the checkout.
var safeFilters = []string{"lfs", "git-crypt"}

const refusingFilter = "echo this git filter could run the code of a sandboxed worker, so wavedeck does not run it >&2; false"

// ForSandbox returns a view of the repository for making a checkout of a sandboxed worker's files.
func (r *Repo) ForSandbox() *Repo {
	view := *r
	view.refusesFilters = true
	return &view
}

// refusedFilters returns the config that makes each unsafe filter fail.
func (g git) refusedFilters(ctx context.Context) (config []string, err error) {
	g.refusesFilters, g.stdin = false, ""
	keys, err := g.list(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\..*\.(clean|smudge|process)$`)
	if exited(err, 1) {
		return nil, nil
	}
	for _, key := range keys {
		filter := key[:strings.LastIndex(key, ".")]
		name := strings.TrimPrefix(filter, "filter.")
		if !slices.Contains(safeFilters, name) && !strings.HasPrefix(name, "git-crypt-") {
			config = append(config, key+"="+refusingFilter, filter+".required=true")
		}
	}
	return config, err
}
