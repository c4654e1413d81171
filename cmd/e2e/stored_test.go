package e2e_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

// unpack replaces the world's repository and state folder with those of an archive from make-state.sh.
func (w world) unpack(archive string) {
	if out, err := exec.Command("tar", "-xzf", archive, "--no-same-owner", "-C", w.Tmp).CombinedOutput(); err != nil {
		w.T.Fatalf("%v: %s", err, out)
	}
	w.Repo, w.Home = gittest.At(w.T, filepath.Join(w.Tmp, "shop")), filepath.Join(w.Tmp, "state")
	w.Dir, w.Env = w.Repo.Dir, append(w.Env, "WAVEDECK_HOME="+w.Home)
	old, _ := filepath.Glob(filepath.Join(w.Home, "shop-*"))
	l := w.Ledger()
	w.must(os.Rename(old[0], l.Dir()))
	filesWithPaths := []string{"worker.json", "checkout", "repository", "gitdir", ".git"}
	moved := strings.NewReplacer("/tmp/wavedeck-fixture", w.Tmp, filepath.Base(old[0]), l.Key)
	w.must(filepath.WalkDir(w.Tmp, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && slices.Contains(filesWithPaths, entry.Name()) {
			err = os.WriteFile(path, []byte(moved.Replace(w.read(path))), 0o600)
		}
		return err
	}))
}

func TestStateFromEveryFormatOpensWhole(t *testing.T) {
	t.Parallel()
	archives, _ := filepath.Glob("testdata/state-*.tar.gz")
	if len(archives) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			w := newWorld(t)
			if !strings.HasSuffix(archive, "state-1.tar.gz") {
				needSandbox(t)
			}
			w.unpack(archive)
			equal(w, "states", states(w.JSON(exitOK, "ls").Workers),
				"landed:landed verified:verified verified-review:waiting "+
					"rejected:rejected waiting:waiting blocked:blocked queued:gone")
			report := w.gate(exitPerson, "blocked", "blocked").Report
			if report.Note != "Which one?" || report.PR != 4 || w.read(report.File) != "The long question\n" {
				t.Fatalf("the report is %+v", report)
			}
			w.contains(w.JSON(exitOK, "read", "blocked", "--history").Text, "reported blocked")
			w.contains(w.JSON(exitOK, "handoff").Text, `held by "first"`, "A note for the successor")
			equal(w, "spent attempts", w.gate(exitRejected, "rejected", "rejected", "--rework").Target.Round, 2)

			w.Expect(exitOK, "resume", "blocked", "RUN: touch answer; "+done)
			w.Expect(exitOK, "resume", "queued")
			equal(w, "note", w.gate(exitOK, "released", "queued").Report.Note, "from the queue")
			w.contains(w.JSON(exitOK, "read", "blocked", "--transcript").Text, "Ask first")
			w.gate(exitOK, "released", "blocked", "--verify")
			w.Expect(exitOK, "land", "blocked")
			w.contains(w.Expect(exitOK, "diff", "verified").Stdout, "+work")
			equal(w, "started", w.JSON(exitOK, "dispatch", "--ready").Workers[0].Name, "verified-review")
			equal(w, "a new worker's number", w.plain("pruned", done).Number, 9)
			equal(w, "pruned", strings.Join(w.JSON(exitOK, "prune", "--apply").Removed, " "), "landed blocked")
		})
	}
}
