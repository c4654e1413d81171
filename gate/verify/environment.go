package verify

import (
	"context"
	"os"
	"path/filepath"
	"strconv"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/worktree"
)

// WorkerEnv builds the environment of a worker's setup and agent from this process's own, by the same rules as a
// check's. Call it before each command, because the one before may have made links that need mending.
func WorkerEnv(ctx context.Context, w *ledger.Worker) (proc.Env, error) {
	repo, err := worktree.Open(ctx, w.Ledger.Checkout)
	if err != nil {
		return proc.Env{}, err
	}
	env, err := describeCheckout(ctx, repo, w.Worktree(), w.Path("env", "worker"), w.Fork).Env(ctx, os.Environ())
	bin := w.Ledger.BinPath()
	env.Vars = append(env.Vars,
		"PATH="+filepath.Dir(bin)+string(os.PathListSeparator)+env.Get("PATH"),
		"WAVEDECK_WORKER="+w.Name,
		"WAVEDECK_REPORTS="+w.ReportsDir(),
		"WAVEDECK_BRIEF="+w.BriefFile(),
		"WAVEDECK_BIN="+bin)
	if w.Launch != nil {
		env.Vars = append(env.Vars, "WAVEDECK_PORT="+strconv.Itoa(w.Launch.Port))
	}
	return env, err
}

// describeCheckout describes the checkout at dir. The files of the given trees count as the repository's sources.
func describeCheckout(ctx context.Context, repo *worktree.Repo, dir, scratch string, trees ...string) proc.Checkout {
	tracked := func() ([]string, error) {
		var all []string
		for _, tree := range trees {
			files, err := repo.Files(ctx, tree)
			if err != nil {
				return nil, err
			}
			all = append(all, files...)
		}
		return all, nil
	}
	return proc.Checkout{Dir: dir, Main: repo.Main, GitDir: repo.Common, Scratch: scratch, Tracked: tracked}
}
