package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/sandbox"
)

// A sandbox has no key to sign with. The commit that lands is made and signed outside.
var neverSign = []string{"commit.gpgsign\nfalse", "tag.gpgsign\nfalse", "tag.forcesignannotated\nfalse", "push.gpgsign\nfalse"}

// privateConfig is the config of a private git folder, from the records of the repository's.
func privateConfig(records []string) string {
	return cleanConfig(slices.Concat(records, neverSign, []string{"core.logallrefupdates\ntrue", "gc.auto\n0", "maintenance.auto\nfalse"}))
}

// CopyUserConfig gives a sandbox the user's git config as it applies to this repository, without credentials or signing.
// It shows the files that the config names.
func (r *Repo) CopyUserConfig(ctx context.Context, m sandbox.Mounts, copies sandbox.Copies) error {
	listed, err := r.git().list(ctx, "config", "--show-scope", "--list", "-z")
	home, folder := os.Getenv("HOME"), userConfigDir()
	m.Reveal(filepath.Join(folder, "ignore"), filepath.Join(folder, "attributes"))
	records := map[string][]string{}
	for pair := range slices.Chunk(listed, 2) {
		scope, record := pair[0], pair[len(pair)-1]
		records[scope] = append(records[scope], record)
		key, path, _ := strings.Cut(record, "\n")
		if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
			path = filepath.Join(home, rest)
		}
		if scope != "command" && slices.Contains([]string{"core.excludesfile", "core.attributesfile", "core.hookspath", "commit.template"}, key) {
			m.Reveal(path)
		}
	}
	copies[filepath.Join(home, ".gitconfig")] = cleanConfig(slices.Concat(records["global"], neverSign))
	copies["/etc/gitconfig"] = cleanConfig(slices.Concat(records["system"], neverSign))
	return err
}

// cleanConfig writes a config again, without its credentials. Each record is a key, a line break and a value.
func cleanConfig(records []string) string {
	unwanted := regexp.MustCompile(`^(include(if)?\.|credential\.|extensions\.refstorage$)`)
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	var config strings.Builder
	for _, record := range records {
		key, value, hasValue := strings.Cut(record, "\n")
		if unwanted.MatchString(key) || sandbox.IsSecretInGit(key, value) {
			continue
		}
		if !hasValue {
			value = "true"
		}
		dot := strings.LastIndex(key, ".")
		section, subsection, hasSubsection := strings.Cut(key[:dot], ".")
		if hasSubsection {
			section += ` "` + quote.Replace(subsection) + `"`
		}
		fmt.Fprintf(&config, "[%s]\n\t%s = \"%s\"\n", section, key[dot+1:], quote.Replace(sandbox.WithoutLogins(value)))
	}
	return config.String()
}
