package worktree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// SignsCommits reports whether the user's git signs their commits. Signing may ask for a passphrase on the terminal.
func (r *Repo) SignsCommits(ctx context.Context) bool {
	if r.config != nil {
		records, err := (*r.config)()
		if err == nil && !slices.ContainsFunc(records, func(record string) bool { return strings.HasPrefix(record, "commit.gpgsign") }) {
			return false
		}
	}
	sign, _ := r.git().line(ctx, "config", "--type=bool", "commit.gpgSign") // It fails if the key is not set.
	return sign == "true"
}

// ForCommit returns a view for making one commit. It reads the config of hooks and of signing once, when first asked.
func (r *Repo) ForCommit(ctx context.Context) *Repo {
	view := *r
	if r.Main != "" {
		view.config = new(sync.OnceValues(func() ([]string, error) { return r.commitConfig(ctx, r.Main) }))
	}
	return &view
}

// commitConfig returns two records for each setting of hooks and of signing: its scope, then its key and value.
func (r *Repo) commitConfig(ctx context.Context, checkout string) ([]string, error) {
	if r.config != nil && checkout == r.Main {
		return (*r.config)()
	}
	const keys = `^(core\.hookspath$|commit\.gpgsign$|hook\.)`
	records, err := git{dir: checkout}.list(ctx, "config", "-z", "--show-scope", "--get-regexp", keys)
	if exited(err, 1) {
		return nil, nil
	}
	return records, err
}

// DiffFilter returns the shell command with which the user's git colours a diff line by line, or "".
func (r *Repo) DiffFilter(ctx context.Context) string {
	return r.configValue(ctx, "interactive.diffFilter")
}

func (r *Repo) configValue(ctx context.Context, key string) string {
	value, _ := r.git().line(ctx, "config", key) // it fails if the key is not set
	return value
}

// Editor returns the shell command that the user's git edits messages with.
func (r *Repo) Editor(ctx context.Context) (string, error) {
	return r.git().line(ctx, "var", "GIT_EDITOR")
}

// userConfigDir is where git looks for the user's config, ignore rules and attributes.
func userConfigDir() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "git")
}

// ConfigFile is the git config that all the repository's worktrees share.
func (r *Repo) ConfigFile() string { return filepath.Join(r.Common, "config") }

// ConfigDigest changes when ConfigFile does. It runs no git.
func (r *Repo) ConfigDigest() (string, error) {
	content, err := os.ReadFile(r.ConfigFile())
	return fmt.Sprintf("%x", sha256.Sum256(content)), err
}

// SharedConfig returns the values of each key in ConfigFile, one a line. It works when that config keeps git from opening the
// repository. Git spells sections and keys in lower case.
func (r *Repo) SharedConfig(ctx context.Context) (map[string]string, error) {
	records, err := git{dir: "/"}.list(ctx, "config", "--file", r.ConfigFile(), "--null", "--list")
	values := map[string]string{}
	for _, record := range records {
		key, value, hasValue := strings.Cut(record, "\n")
		if !hasValue {
			value = "true"
		}
		if earlier, isSet := values[key]; isSet {
			value = earlier + "\n" + value
		}
		values[key] = value
	}
	return values, err
}

// Locate finds the git folder of the ordinary checkout or linked worktree that dir is in, without git and whatever the
// config says. The result serves only to read that config. It is nil for any other layout.
func Locate(dir string) *Repo {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil
	}
	for dir = realPath(dir); !exists(filepath.Join(dir, ".git")); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return nil
		}
	}
	common := filepath.Join(dir, ".git")
	if admin := readLink(common, "gitdir: "); admin != "" {
		common = readLink(filepath.Join(admin, "commondir"), "")
	}
	if filepath.Base(common) != ".git" {
		return nil
	}
	return &Repo{Common: common, Main: filepath.Dir(common), Here: dir}
}
