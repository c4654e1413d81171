package worktree

import (
	"archive/tar"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

func TestWrittenFilesAreToldFromBuildOutput(t *testing.T) {
	t.Parallel()
	main, tree := gittest.At(t, t.TempDir()), gittest.At(t, t.TempDir())
	main.Write(".env", "A=1", "same", "A=1")
	tree.Write(".env", "A=2", "same", "A=1", "notes/plan", "x", "notes/__pycache__/a.pyc", "x", "dist/app", "\x00",
		"large", strings.Repeat("x", maxSavedFile+1))
	installed := time.Now().Add(-time.Hour)
	for i := range 120 {
		name := fmt.Sprintf("node_modules/p%d/%d.js", i%3, i)
		tree.Write(name, "x")
		must(0, os.Chtimes(tree.Path(name), installed, installed))
	}
	tree.Write("node_modules/p1/1.js", "patched", "node_modules/p2/new.js", "added")
	must(0, os.Symlink(main.Dir, tree.Path("link")))

	repo := &Repo{Main: main.Dir}
	sorted := repo.sortIgnored(tree.Dir, []string{".env", "dist/", "large", "link", "node_modules/", "notes/", "same"})
	equal(t, strings.Join(sorted.Written, " "), ".env link node_modules/p1/1.js node_modules/p2/new.js notes/plan")
	equal(t, strings.Join(sorted.Disposable, " "), "dist/ large node_modules/ notes/ same")

	for name, save := range map[string]func(to string) error{
		"here": func(to string) error { return SaveFiles(tree.Dir, sorted.Written, to) },
		"far": func(to string) error {
			return ReceiveFiles(to, func(w io.Writer) error { return SendFiles(tree.Dir, sorted.Written, w) })
		},
	} {
		saved := gittest.At(t, filepath.Join(t.TempDir(), name))
		for range 2 { // as after a kill
			must(0, save(saved.Dir))
		}
		equal(t, strings.Join(SavedFiles(saved.Dir), " "), strings.Join(sorted.Written, " "))
		equal(t, saved.Read(".env"), tree.Read(".env"))
		equal(t, must(os.Readlink(saved.Path("link"))), main.Dir)
	}
}

func TestReceivedFilesStayInTheirFolder(t *testing.T) {
	t.Parallel()
	outside := t.TempDir()
	for _, name := range []string{"../escaped", "link/escaped"} {
		err := ReceiveFiles(filepath.Join(outside, "saved"), func(w io.Writer) error {
			archive := tar.NewWriter(w)
			_ = archive.WriteHeader(&tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: outside})
			_ = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600})
			return archive.Close()
		})
		equal(t, err != nil, true)
		equal(t, exists(filepath.Join(outside, "escaped")), false)
	}
}
