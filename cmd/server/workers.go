package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/host"
	"github.com/wavedeck/wavedeck/panes/machine"
)

func start(ctx context.Context, c call, none link.Nothing) (link.Nothing, error) {
	if err := freeName(ctx, c); err != nil {
		return none, err
	}
	w := c.dir.Load()
	if err := c.Start(ctx, w, ""); err != nil {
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
		if err := land.Erase(ctx, c.Repo, w); err != nil {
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
	return c.RestoreWorktree(ctx, c.dir.Load())
}

func spawn(_ context.Context, c call, none link.Nothing) (link.Nothing, error) {
	lock, err := c.dir.TryHost()
	if errors.Is(err, ledger.ErrLocked) {
		return none, nil // an earlier call has done it
	} else if err != nil {
		return none, err
	}
	defer lock.Unlock()
	return none, host.Spawn(c.dir, lock)
}

func endAgent(ctx context.Context, c call, grace time.Duration) (none link.Nothing, err error) {
	return none, host.EndProcesses(ctx, c.dir.Load(), grace)
}

func endHost(ctx context.Context, c call, none link.Nothing) (link.Nothing, error) {
	return none, host.End(ctx, c.dir)
}

func findConversation(ctx context.Context, c call, agent string) (machine.Conversation, error) {
	return panes.FindConversation(ctx, c.dir.Load(), agent)
}

func readTranscript(ctx context.Context, c call, _ link.Nothing) ([]agents.Entry, error) {
	return panes.Transcript(ctx, c.dir.Load())
}
