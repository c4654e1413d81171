package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/wavedeck/wavedeck/gate/prune"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/host"
	"github.com/wavedeck/wavedeck/panes/machine"
)

func start(ctx context.Context, c call, none link.Nothing) (link.Nothing, error) {
	if err := freeName(ctx, c); err != nil {
		return none, err
	}
	w := c.dir.Load()
	if err := c.StartPlaced(ctx, w); err != nil {
		return none, err
	}
	return none, panes.AwaitLaunch(ctx, w)
}

// freeName removes an earlier worker of the same name, whose prune was cut short. It would leave this one its worktree.
func freeName(ctx context.Context, c call) error {
	dirs, err := c.Ledger.WorkerDirs()
	for _, other := range dirs {
		if other.Name == c.dir.Name && other.Number != c.dir.Number {
			err = errors.Join(err, forgetPruned(ctx, c, other))
		}
	}
	return err
}

func forget(ctx context.Context, c call, none link.Nothing) (link.Nothing, error) {
	return none, forgetPruned(ctx, c, c.dir)
}

func forgetPruned(ctx context.Context, c call, dir ledger.WorkerDir) error {
	if _, err := os.Stat(dir.Path()); err == nil {
		w := dir.Load()
		if !w.Pruned() {
			return fmt.Errorf("an earlier worker %q is still on the machine, in %s", w.Name, w.Path())
		}
		if err := prune.Erase(ctx, c.Repo, w); err != nil {
			return err
		}
	}
	if err := dir.Forget(); err != nil {
		return err
	}
	if left, err := c.Ledger.WorkerDirs(); err != nil || len(left) > 0 {
		return err
	}
	return c.Repo.ForgetReceived(ctx)
}

func makeWorktree(ctx context.Context, c call, _ link.Nothing) (wasDeleted bool, err error) {
	if err := freeName(ctx, c); err != nil {
		return false, err
	}
	return c.local().RestoreWorktree(ctx, c.Repo)
}

func spawn(ctx context.Context, c call, none link.Nothing) (link.Nothing, error) {
	lock, err := c.dir.TryHost()
	if errors.Is(err, ledger.ErrLocked) {
		return none, nil // an earlier call has done it
	} else if err != nil {
		return none, err
	}
	defer lock.Unlock()
	return none, c.local().Spawn(ctx, lock)
}

func (s *server) copyWorker(ctx context.Context, c call, request machine.CopyRequest) (ledger.Copy, error) {
	if request.Edit != nil {
		wake := func() { _ = host.Address(c.dir).Poke() } // the worker may have no host
		if err := c.dir.TakeEdit(ctx, *request.Edit, wake); err != nil {
			return ledger.Copy{}, err
		}
	}
	return s.copyOf(c.dir, request.Known), nil
}

func (s *server) copyOf(dir ledger.WorkerDir, known worker.Known) ledger.Copy {
	s.copying.Lock()
	s.copies++
	w := dir.Load()
	copied := w.Copy(known)
	copied.Sequence = s.copies
	s.copying.Unlock()
	// Reading a long transcript would delay the report that an agent makes during its turn.
	if copied.Record != nil && w.Launch != nil && (!w.Live || w.Launch.Activity != worker.Busy) {
		copied.Usage, _ = json.Marshal(machine.Of(w).Usage())
		copied.TotalUsage, _ = json.Marshal(machine.Of(w).TotalUsage())
	}
	return copied
}

// watch sends a copy of each worker that changes, until the caller leaves.
func (s *server) watch(ctx context.Context, c call, known map[string]worker.Known) (none link.Nothing, err error) {
	ctx = c.UntilCallerLeaves(ctx)
	watch, out := ledger.NewWatch(), json.NewEncoder(c)
	defer watch.Close()
	seen := map[string]*ledger.Worker{}
	for err == nil {
		workers, listErr := watch.List(c.Ledger)
		if listErr != nil {
			return none, listErr
		}
		for _, w := range workers {
			name := w.FolderName()
			if seen[name] == w {
				continue
			}
			seen[name] = w
			copied := s.copyOf(w.WorkerDir, known[name])
			if copied.Missing || copied.Known == known[name] {
				continue
			}
			known[name] = copied.Known
			if err := out.Encode(copied); err != nil {
				return none, err
			}
		}
		err = watch.Wait(ctx)
	}
	return none, err
}
