package workspace

// All worktrees share one git config, and nothing says who has changed it. So it is read whenever a worker's turn or its
// checks begin or end. A harmful change is damage if one of those was under way, and otherwise it is the user's own.

import (
	"context"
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

// ReadConfig brings the watch up to date with the config as it is.
func ReadConfig(ctx context.Context, repo *worktree.Repo, l *ledger.Ledger, watch *ledger.ConfigWatch) error {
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
	// These two break the user's checkout, so they count even if setup did it, or a process that a worker left behind.
	breaksCheckout := change.Key == "core.bare" || change.Key == "core.worktree" && change.Was == nil
	if (len(change.Suspects) > 0 || breaksCheckout) && !isSame(change.Was, change.Is) && isHarmful(l, change) {
		watch.Damage = append(watch.Damage, change)
	}
}

func valueOf(values map[string]string, key string) *string {
	if value, isSet := values[key]; isSet {
		return &value
	}
	return nil
}

func isSame(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }

// isWatched reports whether a key decides where the user's files are, whose commits theirs are, what a commit holds,
// which hooks run, or where a push goes.
func isWatched(key string) bool {
	switch key {
	case "core.bare", "core.worktree", "core.hookspath", "core.autocrlf", "core.sparsecheckout", "commit.gpgsign",
		"user.name", "user.email", "user.signingkey", "author.name", "author.email", "committer.name", "committer.email":
		return true
	}
	return isRemoteURL(key)
}

func isRemoteURL(key string) bool {
	return strings.HasPrefix(key, "remote.") && (strings.HasSuffix(key, ".url") || strings.HasSuffix(key, ".pushurl"))
}

// isHarmful tells a change to a watched key from the ordinary ones, such as a new remote or husky's hooks.
func isHarmful(l *ledger.Ledger, change ledger.ConfigDamage) bool {
	is := ""
	if change.Is != nil {
		is = *change.Is
	}
	isOn := !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(is))
	switch change.Key {
	case "core.bare", "core.worktree", "core.sparsecheckout":
		return isOn
	case "commit.gpgsign":
		return !isOn
	case "core.hookspath":
		isOurs := strings.HasPrefix(is, l.Checkout+"/") || strings.HasPrefix(is, l.Home+"/")
		return is == "" || is == os.DevNull || strings.HasPrefix(is, filepath.Clean(os.TempDir())+"/") && !isOurs
	}
	if isRemoteURL(change.Key) { // a test points a remote at a folder, and a person at another server
		return change.Was != nil && (filepath.IsAbs(is) || strings.HasPrefix(is, "file:") || strings.Contains(is, "example."))
	}
	return true
}
