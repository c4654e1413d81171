package ledger

// What the workers have done to the parts of the repository that all its worktrees share.

import (
	"context"
	"os"
	"reflect"
	"slices"

	"github.com/wavedeck/wavedeck/internal/text"
)

// MarkPopped records that the worker has popped this entry of the stash, which wavedeck is about to put back.
func (d WorkerDir) MarkPopped(commit string) error {
	return os.WriteFile(d.Path("popped-"+commit), nil, 0o600)
}

// HasPopped reports whether MarkPopped was called for the entry.
func (d WorkerDir) HasPopped(commit string) bool { return exists(d.Path("popped-" + commit)) }

// A ConfigWatch follows the repository's git config, its hooks and its stash.
type ConfigWatch struct {
	Digest string            `json:"digest"` // of the file, when it was last read
	Values map[string]string `json:"values"` // of the keys that matter; nil before the first reading
	// Hooks maps the path of each hook to its version: the name of its copy for HookCopy, or LinkMark and its target.
	Hooks map[string]string `json:"hooks,omitempty"`
	Stash []string          `json:"stash,omitempty"` // the commits of its entries
	// LostStashes are the entries that went while someone was at work, until the user has been told.
	LostStashes []LostStash `json:"lost_stashes,omitempty"`
	AtWork      []Actor     `json:"at_work"`
	// Damage is stored in a file of its own, which survives a crash.
	Damage []ConfigDamage `json:"-"`
}

// LinkMark begins the version of a hook that is a symbolic link.
const LinkMark = "-> "

// HookCopy is the path of the copy of one version of a hook.
func (l *Ledger) HookCopy(version string) string { return l.path("hook-copies", version) }

// A LostStash is an entry that has left the stash.
type LostStash struct {
	Commit   string  `json:"commit"`
	Suspects []Actor `json:"suspects"`
}

// An Actor is a worker in its turn, or its checks.
type Actor struct {
	Number int    `json:"number"`
	Name   string `json:"name"`
	Checks bool   `json:"checks,omitempty"`
}

func (a Actor) String() string {
	if a.Checks {
		return "the checks of " + text.Quote(a.Name)
	}
	return "worker " + text.Quote(a.Name)
}

// ConfigDamage is a harmful change to one key, or to one hook. A value is nil if there is none.
type ConfigDamage struct {
	Key      string  `json:"key"`
	Was      *string `json:"was"`
	Is       *string `json:"is"`
	Suspects []Actor `json:"suspects"`
	IsHook   bool    `json:"is_hook,omitempty"`   // Key is its path, and the values are versions
	WasAsked bool    `json:"was_asked,omitempty"` // a person has declined to keep it
}

func (l *Ledger) configDamageFile() string { return l.path("config-damage.json") }

// ReadConfigWatch returns the zero value for what is missing or damaged.
func (l *Ledger) ReadConfigWatch() ConfigWatch {
	watch := readOrZero[ConfigWatch](l.path("config-watch.json"))
	watch.Damage = readOrZero[[]ConfigDamage](l.configDamageFile())
	return watch
}

// UpdateConfigWatch edits the watch under a lock, during which no other is taken. It then forgets the actors that were
// killed.
func (l *Ledger) UpdateConfigWatch(ctx context.Context, edit func(*ConfigWatch) error) error {
	lock, err := takeLock(ctx, l.path("config.lock"), "watching the git config")
	if err != nil {
		return err
	}
	defer lock.Unlock()
	before, watch := l.ReadConfigWatch(), l.ReadConfigWatch()
	if err := edit(&watch); err != nil {
		return err
	}
	watch.AtWork = slices.DeleteFunc(watch.AtWork, func(a Actor) bool {
		dir := WorkerDir{l, a.Number, a.Name}
		return a.Checks && !dir.checking() || !a.Checks && !dir.Hosted()
	})
	if reflect.DeepEqual(before, watch) {
		return nil
	}
	if !reflect.DeepEqual(before.Damage, watch.Damage) {
		if err := publishJSON(l.configDamageFile(), watch.Damage); err != nil {
			return err
		}
	}
	// This is written before each message is typed, so it does not wait for the disk.
	return renameJSON(l.path(".config-watch.json"), l.path("config-watch.json"), watch)
}
