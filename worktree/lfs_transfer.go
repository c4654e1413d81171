package worktree

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// These functions move the Git LFS content that must go with commits, to and from another machine or a remote.

// HasLFSFilter reports whether git here runs git-lfs on the files that ask for it. If not, they stay pointers.
func (r *Repo) HasLFSFilter(ctx context.Context) bool {
	return r.configValue(ctx, "filter.lfs.process") != "" || r.configValue(ctx, "filter.lfs.clean") != ""
}

// TracksLFS reports whether the attributes in one of the commits give any file to Git LFS.
func (r *Repo) TracksLFS(ctx context.Context, commits ...string) (bool, error) {
	return r.git().test(ctx, slices.Concat(
		[]string{"grep", "--quiet", "--extended-regexp", "-e", "^[^#].*filter=lfs"}, commits, []string{"--", ":(glob)**/.gitattributes"})...)
}

// mirrorLFSConfig is a file in a mirror's git folder, which its config includes.
const mirrorLFSConfig = "wavedeck-lfs"

// SetLFSFilter makes a mirror treat Git LFS files as its repository does, whatever the machine's own config says. A mirror
// has nowhere to download from, so a file whose content was not sent stays a pointer.
func (r *Repo) SetLFSFilter(isOn bool) error {
	config := "[filter \"lfs\"]\nclean =\nsmudge =\nprocess =\nrequired = false\n"
	if isOn {
		config = "[filter \"lfs\"]\nclean = git-lfs clean -- %f\nsmudge = git-lfs smudge -- %f\nprocess = git-lfs filter-process\n" +
			"required = true\n[lfs]\nskipDownloadErrors = true\n"
	}
	path := filepath.Join(r.Common, mirrorLFSConfig)
	if old, _ := os.ReadFile(path); string(old) == config {
		return nil
	}
	return renameio.WriteFile(path, []byte(config), 0o600)
}

// LFSPointers has the id of the content for each blob that is a Git LFS pointer.
type LFSPointers map[string]string

// IDs returns the ids of the content.
func (p LFSPointers) IDs() []string { return slices.Compact(slices.Sorted(maps.Values(p))) }

// LFSPointersAt returns the pointers among the files of the commits. It does not look at their history.
func (r *Repo) LFSPointersAt(ctx context.Context, commits []string) (LFSPointers, error) {
	return r.findPointers(ctx, append([]string{"--no-walk"}, commits...))
}

// LFSAddedBy returns the stored content that commit and its history have added since the commit fork.
func (r *Repo) LFSAddedBy(ctx context.Context, commit, fork string) ([]string, error) {
	store := r.LFSStore(ctx)
	if !exists(filepath.Join(store.dir, "objects")) {
		return nil, nil
	}
	pointers, err := r.findPointers(ctx, []string{commit, "^" + fork})
	return store.present(pointers.IDs()), err
}

// findPointers reads the small blobs that rev-list finds. It downloads none that a partial clone lacks.
func (r *Repo) findPointers(ctx context.Context, revisions []string) (LFSPointers, error) {
	small, err := r.git().run(ctx, slices.Concat([]string{
		"rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--filter=blob:limit=1024", "--filter=object:type=blob",
	}, revisions, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	rest, err := r.git().input(small).run(ctx, "cat-file", "--buffer", "--batch=%(objectname) %(objectsize)")
	if err != nil {
		return nil, err
	}
	pointer := regexp.MustCompile(`^version https://(?:git-lfs|hawser)\.github\.com/spec/v1\s+(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\s`)
	pointers := LFSPointers{}
	for rest != "" {
		header, body, _ := strings.Cut(rest, "\n")
		blob, number, _ := strings.Cut(header, " ")
		size, err := strconv.Atoi(number)
		if err != nil || size >= len(body) {
			return nil, fmt.Errorf("git cannot read an object: %q", header)
		}
		if match := pointer.FindStringSubmatch(body[:size]); match != nil {
			pointers[blob] = match[1]
		}
		rest = body[size+1:]
	}
	return pointers, nil
}

// DownloadLFS gets the content of those pointers in the commits that the store lacks. It does so by writing the files to a
// temporary folder. So it downloads just what a checkout here would, and fails where that would.
func (r *Repo) DownloadLFS(ctx context.Context, commits []string, pointers LFSPointers) error {
	store := r.LFSStore(ctx)
	for _, commit := range commits {
		if len(store.Lacking(pointers.IDs())) == 0 {
			break
		}
		entries, err := r.git().list(ctx, "ls-tree", "-r", "-z", commit)
		if err != nil {
			return err
		}
		var paths []string
		for _, entry := range entries {
			meta, path, _ := strings.Cut(entry, "\t") // "MODE TYPE ID"
			if id, isPointer := pointers[strings.Fields(meta)[2]]; isPointer && !store.has(id) {
				paths = append(paths, path)
			}
		}
		if len(paths) == 0 {
			continue
		}
		if err := r.checkOutAndDiscard(ctx, commit, paths); err != nil {
			return fmt.Errorf("downloading Git LFS files: %w", err)
		}
	}
	return nil
}

func (r *Repo) checkOutAndDiscard(ctx context.Context, commit string, paths []string) error {
	temp, err := os.MkdirTemp(r.Common, "wavedeck-download") // the system's temporary folder may be too small
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	files := filepath.Join(temp, "files")
	if err := os.Mkdir(files, 0o700); err != nil {
		return err
	}
	g := r.ForSandbox().in(files, r.Common).with("GIT_INDEX_FILE=" + filepath.Join(temp, "index"))
	g = g.configured(notSparse, "core.splitIndex=false")
	if _, err := g.run(ctx, "read-tree", commit); err != nil {
		return err
	}
	_, err = g.input(joinNUL(paths)).run(ctx, "checkout-index", "-z", "--stdin")
	return err
}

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
	g := r.git().with("GIT_LFS_SKIP_PUSH=0").configured("lfs.allowincompletepush=false").input(update)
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
