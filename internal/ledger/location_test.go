package ledger

import (
	"os"
	"path/filepath"
	"testing"
)

// A placedRepo is a state home and a folder that looks enough like a repository with one worker.
type placedRepo struct {
	t        *testing.T
	home     string
	checkout string
	key      string
}

func newPlacedRepo(t *testing.T) placedRepo {
	t.Parallel()
	top := t.TempDir()
	r := placedRepo{t: t, home: filepath.Join(top, "home"), checkout: filepath.Join(top, "repo")}
	admin := filepath.Join(r.checkout, ".git", "worktrees", "w")
	must(t, os.MkdirAll(admin, 0o700))
	l := r.open(r.checkout)
	must(t, l.Init())
	must(t, os.WriteFile(filepath.Join(admin, "gitdir"), []byte(l.TreesDir()+"/w/.git\n"), 0o600))
	r.key = l.Key
	return r
}

func (r placedRepo) open(checkout string) *Ledger {
	l, err := Open(r.home, filepath.Join(checkout, ".git"), checkout)
	must(r.t, err)
	return l
}

func TestAnotherSpellingOfARepositoryHasTheSameLedger(t *testing.T) {
	r := newPlacedRepo(t)
	must(t, os.Symlink(r.checkout, r.checkout+"-link"))
	if l := r.open(r.checkout + "-link"); l.Key != r.key || l.Checkout != r.checkout {
		t.Fatalf("got %s at %s, want %s at %s", l.Key, l.Checkout, r.key, r.checkout)
	}
}

func TestAMovedRepositoryKeepsItsLedger(t *testing.T) {
	r := newPlacedRepo(t)
	must(t, os.Rename(r.checkout, r.checkout+"-moved"))
	if l := r.open(r.checkout + "-moved"); l.Key != r.key || l.Checkout != r.checkout+"-moved" {
		t.Fatalf("got %s at %s, want %s in the new place", l.Key, l.Checkout, r.key)
	}
}

func TestACopyOfARepositoryGetsALedgerOfItsOwn(t *testing.T) {
	r := newPlacedRepo(t)
	must(t, os.CopyFS(r.checkout+"-copy", os.DirFS(r.checkout)))
	if r.open(r.checkout+"-copy").Key == r.key {
		t.Fatal("the copy took the original's ledger")
	}
}

func TestANewRepositoryInThePlaceOfAMovedOneGetsALedgerOfItsOwn(t *testing.T) {
	r := newPlacedRepo(t)
	must(t, os.Rename(r.checkout, r.checkout+"-moved"))
	must(t, r.open(r.checkout+"-moved").Init())
	must(t, os.MkdirAll(filepath.Join(r.checkout, ".git"), 0o700))
	if r.open(r.checkout).Key == r.key {
		t.Fatal("the new repository took the moved one's ledger")
	}
	if r.open(r.checkout+"-moved").Key != r.key {
		t.Fatal("the moved repository lost its ledger")
	}
}
