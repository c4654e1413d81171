package workspace

// The hooks that all worktrees share are watched with the git config. A copy of each is kept, so that it can be put back.

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/worktree"
)

// readHooks notes each hook that has changed. A hook that now names a worker's or a check's checkout is put back at
// once: an installer such as lefthook's writes its own path there, and that checkout will soon be gone.
func readHooks(repo *worktree.Repo, l *ledger.Ledger, watch *ledger.ConfigWatch) error {
	paths := slices.Collect(maps.Keys(watch.Hooks))
	for _, dir := range sharedHookFolders(repo, l, watch.Values["core.hookspath"]) {
		entries, _ := os.ReadDir(dir) // there may be none
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == "" { // not a sample or a backup
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	slices.Sort(paths)
	now := map[string]string{}
	for _, path := range slices.Compact(paths) {
		is, err := copyHook(l, path)
		if err != nil {
			return err
		}
		was := valueOf(watch.Hooks, path)
		if !isSame(was, is) && was != nil && is != nil && namesTemporaryCheckout(l, *is) && restoreHook(l, path, *was) == nil {
			is = was
		}
		if !isSame(was, is) {
			noteChange(l, watch, ledger.ConfigDamage{Key: path, IsHook: true, Was: was, Is: is, Suspects: slices.Clone(watch.AtWork)})
		}
		if is != nil {
			now[path] = *is
		}
	}
	if !maps.Equal(now, watch.Hooks) {
		watch.Hooks = now
	}
	return nil
}

// sharedHookFolders leaves out a folder in the checkout, whose files change with its branch.
func sharedHookFolders(repo *worktree.Repo, l *ledger.Ledger, hooksPath string) []string {
	folders := []string{filepath.Join(repo.Common, "hooks")}
	if filepath.IsAbs(hooksPath) && !strings.HasPrefix(hooksPath, l.Checkout+"/") && !strings.HasPrefix(hooksPath, l.Home+"/") {
		folders = append(folders, hooksPath)
	}
	return folders
}

// copyHook returns the version of a hook, or nil if git would not run it.
func copyHook(l *ledger.Ledger, path string) (*string, error) {
	if target, err := os.Readlink(path); err == nil {
		return new(ledger.LinkMark + target), nil
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return nil, nil //nolint:nilerr // it is gone
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, nil //nolint:nilerr // nor could it be run
	}
	version := fmt.Sprintf("%s-%.8x", filepath.Base(path), sha256.Sum256(content))
	if info, err := os.Stat(l.HookCopy(version)); err == nil && info.Size() == int64(len(content)) {
		return &version, nil
	}
	err = os.MkdirAll(filepath.Dir(l.HookCopy(version)), 0o700)
	return &version, cmp.Or(err, os.WriteFile(l.HookCopy(version), content, 0o700))
}

// hookText returns a version's content, or the target of a link.
func hookText(l *ledger.Ledger, version string) string {
	if target, isLink := strings.CutPrefix(version, ledger.LinkMark); isLink {
		return target
	}
	content, _ := os.ReadFile(l.HookCopy(version)) // without it, a change counts as damage
	return string(content)
}

func namesTemporaryCheckout(l *ledger.Ledger, version string) bool {
	hook := hookText(l, version)
	return strings.Contains(hook, l.TreesDir()+"/") || strings.Contains(hook, l.ChecksDir()+"/")
}

// restoreHook does not use renameio.WriteFile, which would keep the mode of a hook that a worker has turned off with chmod.
func restoreHook(l *ledger.Ledger, path, version string) error {
	temp := fmt.Sprintf("%s.%d", path, os.Getpid())
	if target, isLink := strings.CutPrefix(version, ledger.LinkMark); isLink {
		return cmp.Or(os.Symlink(target, temp), os.Rename(temp, path))
	}
	content, err := os.ReadFile(l.HookCopy(version))
	if err == nil {
		err = os.WriteFile(temp, content, 0o755)
	}
	if err != nil {
		return err
	}
	return os.Rename(temp, path)
}

// isReinstalled reports whether a hook manager has replaced its own stub, which holds none of the user's rules.
func isReinstalled(l *ledger.Ledger, change ledger.ConfigDamage) bool {
	if change.Is == nil {
		return false
	}
	was, is := hookText(l, *change.Was), hookText(l, *change.Is)
	name := filepath.Base(change.Key)
	calls := []string{`call_lefthook run "` + name + `"`, "hook-impl --config", "Overcommit::HookRunner", "git lfs " + name + ` "$@"`}
	return slices.ContainsFunc(calls, func(call string) bool {
		// A user who has added lines of their own has more than a stub.
		return strings.Contains(was, call) && strings.Contains(is, call) && lastLine(was) == lastLine(is)
	})
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndex(text, "\n")+1:]
}
