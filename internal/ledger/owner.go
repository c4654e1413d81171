package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// Coordinator is the owner of work that no worker dispatched.
const Coordinator = "coordinator"

// An Owner is the name that workers' events are addressed to. The events are derived from the workers' records. Only
// the owner's holder, and the events that were handed out, are stored.
type Owner struct {
	Holder  string   `json:"holder,omitempty"`
	Claimed []string `json:"claimed,omitempty"` // the ids of the events that were handed out
	Peers   []string `json:"peers,omitempty"`   // other ledgers with workers that report to this owner
	Notes   []Note   `json:"notes,omitempty"`
	// Settled lists, for each ledger and sorted, the folders of pruned workers that have no event left for this owner.
	// It only saves time.
	Settled map[string][]string `json:"settled,omitempty"`
}

// A Note is left for whoever holds the owner next.
type Note struct {
	Text string    `json:"text"`
	At   time.Time `json:"at"`
}

// Owners lists the owners that have a folder.
func (l *Ledger) Owners() ([]string, error) { return readNames(l.path("owners")) }

// Owner reads an owner. An owner that has no record is empty.
func (l *Ledger) Owner(name string) (Owner, error) {
	var o Owner
	if !isOwnerName(name) {
		return o, fmt.Errorf("owner %.70q is not a name: use up to 64 lower-case letters, digits and dashes", name)
	}
	path := l.path("owners", name, "owner.json")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return o, nil
	} else if err != nil {
		return o, err
	}
	if err := json.Unmarshal(data, &o); err != nil {
		return o, apperr.Errorf("owner %q has a damaged record, %s: %w", name, path, err).
			WithHint("move that file away; the owner is then unbound, and all its messages are pending again")
	}
	return o, nil
}

func isOwnerName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789-"
	return name != "" && len(name) <= 64 && name[0] != '-' && strings.Trim(name, allowed) == ""
}

// UpdateOwner lets edit change an owner under its lock, and publishes it unless edit fails or returns ErrUnchanged.
func (l *Ledger) UpdateOwner(ctx context.Context, name string, edit func(*Owner) error) error {
	if _, err := l.Owner(name); err != nil {
		return err
	}
	dir := l.path("owners", name)
	if err := l.Init(); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock, err := takeLock(ctx, filepath.Join(dir, "lock"), "the inbox of "+name)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	o, err := l.Owner(name)
	if err != nil {
		return err
	}
	if err := edit(&o); errors.Is(err, ErrUnchanged) {
		return nil
	} else if err != nil {
		return err
	}
	if err := publishJSON(filepath.Join(dir, "owner.json"), o); err != nil {
		return err
	}
	return syncPath(filepath.Dir(dir))
}
