package app

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
	"github.com/wavedeck/wavedeck/worktree"
)

func TestEnvFilesAreIncludedOnlyAfterAWholeAnswer(t *testing.T) {
	for _, askErr := range []error{nil, io.EOF} {
		user := gittest.New(t, ".gitignore", ".env\n")
		user.Write(".env", "KEY=1\n")
		repo, err := worktree.Open(t.Context(), user.Dir)
		if err != nil {
			t.Fatal(err)
		}
		a := &App{Repo: repo, Session: Session{Ask: func(notice.Question) (string, error) { return "y", askErr }}}
		if _, err := a.offerEnvFiles(t.Context()); err != nil {
			t.Fatal(err)
		}
		_, err = os.Stat(filepath.Join(user.Dir, worktree.IncludeFile))
		if isListed := err == nil; isListed != (askErr == nil) {
			t.Errorf("after a y with the error %v, .env is listed: %t", askErr, isListed)
		}
	}
}

func TestAStrangersCommandsAreImportedOnlyOnceShownAndAgreed(t *testing.T) {
	for answer, want := range map[string]bool{"y": true, "n": false} {
		user := gittest.New(t, "conductor.json", `{"scripts": {"setup": "make it"}}`)
		user.Git("reflog", "expire", "--expire=all", "--all")
		repo, err := worktree.Open(t.Context(), user.Dir)
		if err != nil {
			t.Fatal(err)
		}
		l, err := ledger.Open(t.TempDir(), repo.Common, repo.Main)
		if err != nil {
			t.Fatal(err)
		}
		shown := ""
		ask := func(q notice.Question) (string, error) { shown += q.Details; return answer, nil }
		if _, err := (&App{Repo: repo, Ledger: l, Session: Session{Ask: ask}}).writeSettings(t.Context()); err != nil {
			t.Fatal(err)
		}
		written, _ := os.ReadFile(filepath.Join(user.Dir, settings.FileName))
		if strings.Contains(string(written), "\nsetup = ") != want || !strings.Contains(shown, `setup = "make it"`) {
			t.Errorf("shown %q, and after %q wrote:\n%s", shown, answer, written)
		}
	}
}
