package worktree

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// pushLFS uploads the Git LFS content that a push of commit needs, as Git LFS's pre-push hook would.
func (r *Repo) pushLFS(ctx context.Context, remote, branch, commit string) error {
	stored, _ := os.ReadDir(filepath.Join(r.LFSStore(ctx).dir, "objects"))
	tracks, _ := r.TracksLFS(ctx, commit) // the push meets the same error
	if _, err := exec.LookPath("git-lfs"); err != nil {
		if len(stored) == 0 || !tracks {
			return nil // no content was ever taken out of a file here
		}
		return apperr.Errorf("the work may have Git LFS files, which cannot be pushed without git-lfs").
			WithKind(apperr.Machine).WithHint("install git-lfs and put it on PATH")
	}
	if len(stored) == 0 && !tracks {
		return nil
	}
	update := fmt.Sprintln(commit, commit, heads+branch, strings.Repeat("0", len(commit)))
	g := r.git().with("GIT_LFS_SKIP_PUSH=0").input(update)
	g.config = []string{"lfs.allowincompletepush=false"}
	out, err := g.overNetwork(ctx, remote, "lfs", "pre-push", remote, r.PushURL(ctx, remote))
	if err != nil && strings.Contains(out+err.Error(), "(missing)") {
		return apperr.Errorf("nothing was pushed, as neither this clone nor %s has the content of a Git LFS file", remote).
			WithKind(apperr.NeedsPerson).WithHint(`"git lfs fsck %.12s" names the file`, commit)
	}
	return err
}

// fetchLFS downloads the Git LFS content of a commit that came from a remote. A checkout would ask only the default
// remote for it, and reports whatever is still missing.
func (r *Repo) fetchLFS(ctx context.Context, remote, commit string) {
	if remote == "origin" || os.Getenv("GIT_LFS_SKIP_SMUDGE") != "" {
		return
	}
	if tracks, _ := r.TracksLFS(ctx, commit); tracks && !strings.Contains(r.configValue(ctx, "filter.lfs.process"), "--skip") {
		_, _ = r.git().overNetwork(ctx, remote, "lfs", "fetch", remote, commit)
	}
}

// PushURL returns the address that pushes to a remote go to.
func (r *Repo) PushURL(ctx context.Context, remote string) string {
	url, err := r.git().line(ctx, "remote", "get-url", "--push", "--", remote)
	if err != nil {
		return remote // git's settings for pushing may give a URL in place of a name
	}
	return url
}
