package ledger

// What the workers have done to the parts of the repository that all its worktrees share.

import (
	"context"
	"encoding/json"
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

// A ConfigWatch follows the repository's git config.
type ConfigWatch struct {
	Digest string            `json:"digest"` // of the file, when it was last read
	Values map[string]string `json:"values"` // of the keys that matter; nil before the first reading
	AtWork []Actor           `json:"at_work"`
	// Damage is stored in a file of its own, ConfigDamageFile.
	Damage []ConfigDamage `json:"-"`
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

// ConfigDamage is a harmful change to one key. A value is nil if the key is not set.
type ConfigDamage struct {
	Key      string  `json:"key"`
	Was      *string `json:"was"`
	Is       *string `json:"is"`
	Suspects []Actor `json:"suspects"`
}

// ConfigDamageFile lists the damage that is not yet mended. Deleting it accepts the config as it is.
func (l *Ledger) ConfigDamageFile() string { return l.path("config-damage.json") }

// ReadConfigWatch returns the zero value for what is missing or damaged.
func (l *Ledger) ReadConfigWatch() (watch ConfigWatch) {
	if data, _ := os.ReadFile(l.path("config-watch.json")); json.Unmarshal(data, &watch) != nil {
		watch = ConfigWatch{}
	}
	if data, _ := os.ReadFile(l.ConfigDamageFile()); json.Unmarshal(data, &watch.Damage) != nil {
		watch.Damage = nil
	}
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
		if err := publishJSON(l.ConfigDamageFile(), watch.Damage); err != nil {
			return err
		}
	}
	data, err := json.Marshal(watch)
	if err != nil {
		return err
	}
	// This is written before each message is typed, so it does not wait for the disk.
	temp := l.path(".config-watch.json")
	if err := os.WriteFile(temp, data, 0o600); err != nil {
		return err
	}
	return os.Rename(temp, l.path("config-watch.json"))
}
