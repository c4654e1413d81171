package workspace

// All worktrees share one git config, one set of hooks and one stash, and nothing says who has changed them. So they are
// read whenever a worker's turn or its checks begin or end.
// A harmful change is damage if one of those was under way, and otherwise it is the user's own.

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/worktree"
)

// watchConfig records that a worker's turn, or its checks, begin now. The function that it returns records the end. A
// failure, as on a full disk, must not stop the work: the change is then blamed on whoever else is recorded.
func watchConfig(repo *worktree.Repo, w *ledger.Worker, checks bool) (end func()) {
	actor := ledger.Actor{Number: w.Number, Name: w.Name, Checks: checks}
	record := func(atWork bool) {
		_ = w.Ledger.UpdateConfigWatch(context.TODO(), func(watch *ledger.ConfigWatch) error {
			err := ReadConfig(context.TODO(), repo, w.Ledger, watch)
			watch.AtWork = slices.DeleteFunc(watch.AtWork, func(other ledger.Actor) bool { return other == actor })
			if atWork {
				watch.AtWork = append(watch.AtWork, actor)
			}
			return err
		})
	}
	record(true)
	return func() { record(false) }
}

// ReadConfig brings the watch up to date with the config, the hooks and the stash as they are.
func ReadConfig(ctx context.Context, repo *worktree.Repo, l *ledger.Ledger, watch *ledger.ConfigWatch) error {
	err := errors.Join(readKeys(ctx, repo, l, watch), readHooks(repo, l, watch))
	readStash(ctx, repo, watch)
	return err
}

// readStash notes the entries that have gone while someone was at work. It waits for a damaged config to be mended.
func readStash(ctx context.Context, repo *worktree.Repo, watch *ledger.ConfigWatch) {
	listed, err := repo.ListedStashes(ctx)
	if err != nil {
		return
	}
	for _, commit := range watch.Stash {
		if len(watch.AtWork) > 0 && !slices.Contains(listed, commit) {
			watch.LostStashes = append(watch.LostStashes, ledger.LostStash{Commit: commit, Suspects: slices.Clone(watch.AtWork)})
		}
	}
	watch.LostStashes = slices.DeleteFunc(watch.LostStashes, func(s ledger.LostStash) bool { return slices.Contains(listed, s.Commit) })
	watch.Stash = listed
}

func readKeys(ctx context.Context, repo *worktree.Repo, l *ledger.Ledger, watch *ledger.ConfigWatch) error {
	digest, err := repo.ConfigDigest()
	if err != nil || digest == watch.Digest {
		return err
	}
	now, err := repo.SharedConfig(ctx)
	if err != nil {
		return err
	}
	maps.DeleteFunc(now, func(key, _ string) bool { return !isWatched(key) })
	if watch.Values != nil {
		keys := slices.Concat(slices.Collect(maps.Keys(now)), slices.Collect(maps.Keys(watch.Values)))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			change := ledger.ConfigDamage{
				Key: key, Was: valueOf(watch.Values, key), Is: valueOf(now, key), Suspects: slices.Clone(watch.AtWork),
			}
			if !isSame(change.Was, change.Is) {
				noteChange(l, watch, change)
			}
		}
	}
	watch.Digest, watch.Values = digest, now
	return nil
}

// noteChange replaces any earlier damage to the key. A change with nobody at work is the user's, and mends it.
func noteChange(l *ledger.Ledger, watch *ledger.ConfigWatch, change ledger.ConfigDamage) {
	if i := slices.IndexFunc(watch.Damage, func(d ledger.ConfigDamage) bool { return d.Key == change.Key }); i >= 0 {
		change.Was = watch.Damage[i].Was
		watch.Damage = slices.Delete(watch.Damage, i, i+1)
	}
	// A broken checkout counts even if setup did it, or a process that a worker left behind.
	if (len(change.Suspects) > 0 || BreaksCheckout(change)) && !isSame(change.Was, change.Is) && isHarmful(l, watch, change) {
		watch.Damage = append(watch.Damage, change)
	}
}

// BreaksCheckout reports whether git no longer finds the user's files after the change.
func BreaksCheckout(change ledger.ConfigDamage) bool {
	return change.Key == "core.bare" || change.Key == "core.worktree" && change.Was == nil
}

func valueOf(values map[string]string, key string) *string {
	if value, isSet := values[key]; isSet {
		return &value
	}
	return nil
}

func isSame(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }

// isWatched reports whether a key decides where the user's files are, whose commits theirs are, what a commit holds,
// which hooks run, where a push goes, or who is trusted on the way.
func isWatched(key string) bool {
	switch withoutSubsection(key) {
	case "core.bare", "core.worktree", "core.hookspath", "core.autocrlf", "core.sparsecheckout", "core.filemode", "commit.gpgsign",
		"user.name", "user.email", "user.signingkey", "author.name", "author.email", "committer.name", "committer.email",
		"remote.url", "remote.pushurl", "remote.fetch", "remote.pushdefault", "url.insteadof", "url.pushinsteadof",
		"core.sshcommand", "http.sslverify", "credential.helper":
		return true
	}
	return false
}

// withoutSubsection turns "remote.origin.url" into "remote.url".
func withoutSubsection(key string) string {
	section, _, _ := strings.Cut(key, ".")
	return section + key[strings.LastIndex(key, "."):]
}

// isHarmful tells a change to a watched key from the ordinary ones, such as a new remote or husky's hooks. The watch
// still has the values from before it.
func isHarmful(l *ledger.Ledger, watch *ledger.ConfigWatch, change ledger.ConfigDamage) bool {
	if change.IsHook {
		return change.Was != nil && !isReinstalled(l, change)
	}
	is := ""
	if change.Is != nil {
		is = lastLine(*change.Is) // the last value counts
	}
	isOn := !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(is))
	switch withoutSubsection(change.Key) {
	case "core.bare", "core.worktree", "core.sparsecheckout":
		return isOn
	case "commit.gpgsign":
		return !isOn
	case "core.hookspath":
		isOurs := strings.HasPrefix(is, l.Checkout+"/") || strings.HasPrefix(is, l.Home+"/")
		return is == "" || is == os.DevNull || strings.HasPrefix(is, filepath.Clean(os.TempDir())+"/") && !isOurs
	case "remote.url":
		return change.Was != nil
	case "remote.pushurl":
		return valueOf(watch.Values, strings.TrimSuffix(change.Key, "pushurl")+"url") != nil
	case "remote.fetch": // it goes with its remote, and must come back with it
		return change.Is == nil
	}
	return true
}
