package machine

import (
	"context"
	"errors"
	"os"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/pool"
	"github.com/wavedeck/wavedeck/worktree"
)

// EmptyPools empties the repository's pool here, and on each machine that it has used. A pod's goes with the pod.
func EmptyPools(ctx context.Context, repo *worktree.Repo, l *ledger.Ledger) error {
	s, err := settings.Load("")
	errs := []error{err, pool.Empty(ctx, repo, l)}
	for name, m := range s.Machines {
		k := ledger.Link{Ledger: l, Machine: name}
		if _, err := os.Stat(k.Path()); err == nil && !m.IsCluster() {
			_, err := EmptyPoolCall.Call(ctx, target(k, ""), link.Nothing{})
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
