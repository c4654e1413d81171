package agents

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// configDir is the folder that the variable names, or else one in the home.
func configDir(variable, inHome string) string {
	return cmp.Or(os.Getenv(variable), filepath.Join(os.Getenv("HOME"), inHome))
}

// files lists the files that match pattern in the agent's settings folder, which the variable can move.
// A wrapper may set the variable for the agent alone, so the running agent's own environment counts too.
// So does the folder of a transcript that is already known.
func (s Search) files(variable, inHome, pattern string) []string {
	dirs := append(s.Agent.EnvValues(variable), configDir(variable, inHome))
	if s.Root != "" {
		dirs = []string{filepath.Join(s.Root, configDir(variable, inHome))}
	}
	if s.Path != "" && strings.HasSuffix(pattern, ".jsonl") {
		depth := strings.Count(pattern, "/") + 1
		dirs = append(dirs, filepath.Join(s.Path, strings.Repeat("../", depth)))
	}
	slices.Sort(dirs)
	var paths []string
	for _, dir := range slices.Compact(dirs) {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(s.Worktree, dir)
		}
		paths = append(paths, under(dir, pattern)...)
	}
	return paths
}

// under lists the files below dir that match pattern, sorted. Unlike filepath.Glob it takes dir literally.
func under(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern) // fails only on a malformed pattern, which matches nothing
	for i, path := range paths {
		paths[i] = filepath.Join(dir, path)
	}
	return paths
}

// writtenSince returns the files that were written at or after since, the most recently written first.
func writtenSince(paths []string, since time.Time) []string {
	const slack = 2 * time.Second // file times are coarser than the clock
	written := map[string]time.Time{}
	var recent []string
	for _, path := range slices.Backward(paths) {
		if info, err := os.Stat(path); err == nil && !info.ModTime().Before(since.Add(-slack)) {
			written[path] = info.ModTime()
			recent = append(recent, path)
		}
	}
	slices.SortStableFunc(recent, func(a, b string) int { return written[b].Compare(written[a]) })
	return recent
}

// mainCheckout returns the checkout that a linked worktree belongs to, or "".
func mainCheckout(worktree string) string {
	link, _ := os.ReadFile(filepath.Join(worktree, ".git"))
	dir, ok := strings.CutPrefix(strings.TrimSuffix(string(link), "\n"), "gitdir: ")
	at := strings.LastIndex(dir, "/.git/worktrees/")
	if !ok || at < 0 || !filepath.IsAbs(dir) {
		return ""
	}
	return dir[:at]
}
