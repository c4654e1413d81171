package doctor

import (
	"cmp"
	"context"
	"errors"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/gate/forge/connect"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/worktree"
)

func (f *findings) checkGit(ctx context.Context) {
	version, err := worktree.Version(ctx)
	if err != nil {
		f.addError("git", problem, err, "")
		return
	}
	f.ok("git", "version "+version)
}

// checkRepo returns the repository that dir is in, or nil if there is none that git can work in.
func (f *findings) checkRepo(ctx context.Context, dir string) *worktree.Repo {
	home, homeErr := ledger.Home() // checkHome reports the error
	if homeErr == nil {
		if repo, damage := changes.DamagedRepo(ctx, home, dir); repo != nil {
			level := warning // only landing waits for it
			if found, err := worktree.Open(ctx, dir); err != nil || found.Main != repo.Main {
				level = problem
			}
			f.addError("repo", level, damage, "")
			return repo
		}
	}
	repo, err := worktree.Open(ctx, dir)
	switch {
	case errors.Is(err, worktree.ErrNotRepo), errors.Is(err, worktree.ErrGit):
		f.addError("repo", warning, err, "run this inside a repository to check its settings too")
		return nil
	case err != nil:
		f.addError("repo", problem, err, `make "git status" work in this repository`)
		return nil
	}
	f.ok("repo", cmp.Or(repo.Main, repo.Common))
	if homeErr == nil {
		f.checkStash(ctx, home, repo)
	}
	for _, lock := range repo.StaleLocks(ctx) {
		f.add("repo", warning, "a git that is slow, or was killed, has left the lock "+lock,
			"if no git is running there: "+shellquote.Join("rm", lock))
	}
	return repo
}

// checkForge asks no server, so that doctor never waits on a network. Only issues and pull requests need the tool.
func (f *findings) checkForge(ctx context.Context, repo *worktree.Repo, s settings.Settings) {
	if name, status, err := connect.Tool(ctx, repo, s.Forges); err != nil {
		f.addError(name, warning, err, `make "`+name+` --version" work`)
	} else {
		f.ok(name, status)
	}
	if !s.NoComments && s.OnEvent == "" {
		f.ok("comments", `"run --issues" posts with your login, and a forge does not notify you of your own comments; `+
			`to hear of a question, give it a bot's login, or set on-event`)
	}
}

func ledgerOf(home string, repo *worktree.Repo) (*ledger.Ledger, error) {
	return ledger.Open(home, repo.Common, cmp.Or(repo.Main, repo.Common))
}

func (f *findings) checkStash(ctx context.Context, home string, repo *worktree.Repo) {
	l, err := ledgerOf(home, repo)
	if err != nil {
		return
	}
	lost, _ := changes.LostStashes(ctx, repo, l, true) // the next landing tries again
	for _, line := range lost {
		f.add("stash", warning, line, "")
	}
}
