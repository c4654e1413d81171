package app

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/wavedeck/wavedeck/internal/notice"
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
