package tui

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

func TestACombFindsADeepEditThatNothingElseShows(t *testing.T) {
	worker := &ledger.Worker{WorkerDir: ledger.WorkerDir{Ledger: &ledger.Ledger{Home: t.TempDir()}, Name: "a"}, Live: true}
	worker.Launch, worker.Rounds = &ledger.Launch{Activity: ledger.Busy}, []ledger.Round{{}}
	deep := filepath.Join(worker.Worktree(), "src", "cart", "total.go")
	if err := errors.Join(os.MkdirAll(filepath.Dir(deep), 0o700), os.WriteFile(deep, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	looked := time.Now().Add(time.Hour)
	if (combs{}).find(worker, looked, 1) {
		t.Fatal("found an edit where there is none")
	}
	if err := os.Chtimes(deep, looked, looked.Add(time.Second)); err != nil {
		t.Fatal(err)
	}
	if !(combs{}).find(worker, looked, 1) {
		t.Fatal("missed the edit")
	}
	if (combs{0: {time.Now(), time.Second}}).find(worker, looked, 1) {
		t.Fatal("combed again though the last was dear")
	}
}
