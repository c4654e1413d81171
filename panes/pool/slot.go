package pool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/listing"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/worktree"
)

// A Slot is one of the few paths at which checks run. Compilers keep their caches by path, so the first free one is used.
type Slot struct {
	Checkout
	repo *worktree.Repo
	lock *ledger.Lock
}

func slotAt(repo *worktree.Repo, l *ledger.Ledger, name string) (*Slot, error) {
	lock, err := l.TryCheckout(name)
	dir := filepath.Join(l.ChecksDir(), name)
	return &Slot{Checkout{Dir: dir, ledger: l, shelf: checkFolders, notes: dir + ".notes"}, repo, lock}, err
}

// TakeSlot returns a slot with nothing in it. Call Release when all that ran there has ended.
func TakeSlot(ctx context.Context, repo *worktree.Repo, l *ledger.Ledger) (*Slot, error) {
	if err := os.MkdirAll(l.ChecksDir(), 0o700); err != nil {
		return nil, err
	}
	for n := 1; ; n++ {
		// Tools such as docker compose name things after the folder, so it differs between repositories.
		s, err := slotAt(repo, l, fmt.Sprint(l.Key, "-", n))
		if errors.Is(err, ledger.ErrLocked) {
			continue
		} else if err != nil {
			return nil, err
		}
		if err = s.clear(ctx); err == nil {
			return s, nil
		}
		s.lock.Unlock()
		// What one check has left beyond removal must not stop all the others.
		if _, statErr := os.Lstat(s.Dir); statErr != nil || ctx.Err() != nil {
			return nil, err
		}
	}
}

// Mark is to be in the environment of all that runs in the slot.
func (s *Slot) Mark() string { return fmt.Sprintf("WAVEDECK_CHECKOUT=%x", number(s.Dir)) }

// clear removes what a killed check has left.
func (s *Slot) clear(ctx context.Context) error {
	if _, err := os.Lstat(s.Dir); err == nil {
		for _, mark := range []string{s.Mark(), "GIT_WORK_TREE=" + s.Dir} { // git may still be writing the files
			if err := (proc.Tree{Token: mark, Dir: s.Dir}).End(0); err != nil {
				return err
			}
		}
	}
	return errors.Join(s.repo.RemoveCheckout(ctx, s.Dir, s.ledger.WithRepoLock), listing.RemoveAll(s.notes))
}

// Release gives the files back, and frees the slot. If that fails, its next user clears it.
func (s *Slot) Release(ctx context.Context) {
	defer s.lock.Unlock()
	if s.files == nil || s.GiveBack(s.Dir) == nil {
		_ = s.clear(ctx)
	}
}

// RemoveAbandoned removes the checkouts of the checks that were killed.
func RemoveAbandoned(ctx context.Context, repo *worktree.Repo, l *ledger.Ledger) error {
	entries, _ := os.ReadDir(l.ChecksDir()) // it is made on demand
	var errs []error
	for _, entry := range entries {
		s, err := slotAt(repo, l, strings.TrimSuffix(entry.Name(), ".notes"))
		if err == nil {
			err = s.clear(ctx)
			s.lock.Unlock()
		}
		if !errors.Is(err, ledger.ErrLocked) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
