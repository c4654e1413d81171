package worktree

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/wavedeck/wavedeck/internal/sandbox"
)

func TestALinkInPlaceOfAFolderLeadsNoReadOut(t *testing.T) {
	checkout, hidden, copies := t.TempDir(), t.TempDir(), t.TempDir()
	err := errors.Join(os.WriteFile(hidden+"/key", []byte("KEY"), 0o600), os.Symlink(hidden, checkout+"/folder"),
		os.WriteFile(checkout+"/run", nil, 0o700), os.Symlink("nowhere", checkout+"/link"))
	if err := errors.Join(err, copyWithin(checkout, copies, []string{"folder/key", "run", "link", "gone"})); err != nil {
		t.Fatal(err)
	}
	info, err := os.Stat(copies + "/run")
	if target, _ := os.Readlink(copies + "/link"); err != nil || info.Mode()&0o100 == 0 || target != "nowhere" || exists(copies+"/folder/key") {
		t.Errorf("the copies are wrong: %v, %q", err, target)
	}
}

func TestGuardedGitWritesNothingOutsideTheCheckout(t *testing.T) {
	if err := sandbox.Try(t.Context()); err != nil {
		t.Skip(err)
	}
	checkout, common, outside := t.TempDir(), t.TempDir(), t.TempDir()
	if err := errors.Join(os.Symlink(outside, checkout+"/out"), os.Symlink(common, checkout+"/git")); err != nil {
		t.Fatal(err)
	}
	for file, mayWrite := range map[string]bool{"own": true, "out/file": false, "git/config": false} {
		_, err := git{dir: checkout, common: common}.run(t.Context(), "config", "--file", file, "a.b", "c")
		if exists(filepath.Join(checkout, file)) != mayWrite {
			t.Errorf("%s: %v", file, err)
		}
	}
}
