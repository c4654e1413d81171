package prune

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func prune(x *world, o Options) Result {
	result, err := Run(context.Background(), x.Ledger, o)
	x.Must(err)
	return result
}

// summary is "REMOVED... | KEPT: REASON...".
func summary(p Result) (s string) {
	for _, removal := range p.Removed {
		s += removal.Name + " "
	}
	s += "|"
	for _, kept := range p.Kept {
		s += " " + kept.Name + ": " + kept.Reason
	}
	return s
}

func stop(w *member) { w.Edit(func(e ledger.Edit) { e.StoppedAt = time.Now() }) }

func TestPrune(t *testing.T) {
	t.Parallel()
	squash := func(x *world, w *member) {
		w.Tree.Commit("One")
		w.Tree.Commit("Two", "n", "2\n")
		x.User.Git("merge", "-q", "--squash", "wave/w")
		x.User.Commit("Squashed")
		x.User.Commit("Edited since", "n", "3\n")
		stop(w)
	}
	submodule := func(x *world, w *member) *gittest.Repo {
		w.Tree.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", x.User.Dir, "mod")
		w.Tree.Commit("Add a submodule")
		x.User.Git("merge", "-q", "wave/w")
		stop(w)
		return gittest.At(t, w.Tree.Path("mod"))
	}
	for name, c := range map[string]struct {
		landed bool
		do     func(*world, *member)
		kept   string
	}{
		"landed":                   {true, func(*world, *member) {}, ""},
		"landed, then rebased":     {true, func(x *world, _ *member) { x.User.Git("commit", "-q", "--amend", "-m", "Reworded") }, ""},
		"landed, deleted by hand":  {true, func(_ *world, w *member) { w.Tree.Remove("") }, ""},
		"killed while pruning":     {true, func(_ *world, w *member) { _ = os.Rename(w.Worktree(), w.Trash()) }, ""},
		"squash-merged":            {false, squash, ""},
		"changed nothing":          {false, func(_ *world, w *member) { w.Tree.Remove("n"); stop(w) }, ""},
		"clean submodule":          {false, func(x *world, w *member) { submodule(x, w) }, ""},
		"open":                     {false, func(*world, *member) {}, "it is done, and not accepted"},
		"untracked":                {false, func(x *world, w *member) { x.User.Git("config", "status.showUntrackedFiles", "no"); stop(w) }, `untracked files included: "n"`},
		"only a snapshot is left":  {false, func(_ *world, w *member) { w.Verify(); w.Tree.Remove(""); stop(w) }, "not on the base"},
		"landing undone":           {true, func(x *world, _ *member) { x.User.Git("reset", "-q", "--hard", "HEAD~") }, "not on the base"},
		"base deleted":             {true, func(x *world, _ *member) { x.User.Git("branch", "-m", "trunk") }, "no longer exists"},
		"edited after landing":     {true, func(_ *world, w *member) { w.Tree.Write("n", "2") }, "edits made after landing"},
		"reverted after landing":   {true, func(_ *world, w *member) { w.Tree.Remove("n") }, "edits made after landing"},
		"detached commits":         {true, func(_ *world, w *member) { w.Tree.Git("switch", "-qd"); w.Tree.Commit("Adrift") }, "detached HEAD"},
		"locked":                   {true, func(x *world, w *member) { x.User.Git("worktree", "lock", w.Worktree()) }, "worktree lock"},
		"a repository in a folder": {true, func(_ *world, w *member) { w.Tree.Git("init", "-q", "dir") }, "nested repository"},
		"dirty submodule":          {false, func(x *world, w *member) { submodule(x, w).Write("x", "") }, "submodule"},
		"hidden submodule commit": {false, func(x *world, w *member) {
			mod := submodule(x, w)
			mod.Commit("Unpushed", "x", "")
			mod.Git("switch", "-qd", "HEAD~")
		}, "submodule"},
		"assumed unchanged": {true, func(_ *world, w *member) {
			w.Tree.Git("update-index", "--assume-unchanged", "dir/f")
			w.Tree.Write("dir/f", "hidden")
		}, `"dir/f"`},
		"paused rebase": {true, func(_ *world, w *member) {
			w.Tree.Commit("Mine")
			_, _ = w.Tree.Try("rebase", "--exec", "false", "HEAD~")
		}, "a rebase is paused"},
		"damaged": {true, func(_ *world, w *member) { _ = os.WriteFile(w.Path("worker.json"), nil, 0o600) }, "damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x := verifytest.New(t, "dir/f", "1")
			w := x.Done("w", checked("true"), "n", "1\n")
			if c.landed {
				x.Must(landIt(t, w))
			}
			c.do(x, w)
			had, objects := w.Tree.Has(""), x.User.Git("count-objects")
			dry := summary(prune(x, Options{}))
			equal(t, w.Tree.Has(""), had)
			equal(t, x.User.Git("count-objects"), objects)
			got := summary(prune(x, Options{Apply: true}))
			equal(t, got, dry)
			if c.kept != "" {
				if !strings.HasPrefix(got, "| w: ") || !strings.Contains(got, c.kept) || w.Tree.Has("") != had {
					t.Fatalf("want it kept for %q, got %s", c.kept, got)
				}
				return
			}
			equal(t, got, "w |")
			left, _ := os.ReadDir(x.Ledger.TreesDir())
			equal(t, len(left) == 0 && w.Load().Pruned(), true)
			equal(t, x.User.Git("for-each-ref", "refs/heads/wave", "refs/wavedeck/snapshots"), "")
			equal(t, strings.Count(x.User.Git("worktree", "list"), "\n"), 0)
		})
	}
}

func TestPruneStopsOnlyIdleAgents(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w := x.Done("w", checked("true"), "n", "1")
	x.Must(landIt(t, w))
	host, err := w.TryHost()
	x.Must(err)
	o := Options{Apply: true, Stop: func(context.Context, *ledger.Worker) error {
		host.Unlock()
		w.Tree.Write("last words", "written as it ended")
		return nil
	}}
	w.Edit(func(e ledger.Edit) { e.Launch.Activity = worker.Busy })
	equal(t, summary(prune(x, o)), "| w: it is busy")
	w.Edit(func(e ledger.Edit) { e.Launch.Activity = worker.Idle })
	equal(t, strings.Contains(summary(prune(x, o)), "last words"), true)
	equal(t, w.Load().Live, false)
}

func TestPrunesSideBySideRemoveEachWorkerOnce(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	names := []string{"a", "b", "c"}
	for _, name := range names {
		x.Must(landIt(t, x.Done(name, checked("true"), name, "1")))
	}
	var results [4]Result
	var errs [4]error
	var all sync.WaitGroup
	for i := range results {
		all.Go(func() { results[i], errs[i] = Run(t.Context(), x.Ledger, Options{Apply: i > 0}) })
	}
	all.Wait()
	x.Must(errors.Join(errs[:]...))
	var together Result
	for _, result := range results[1:] {
		together.Removed, together.Kept = append(together.Removed, result.Removed...), append(together.Kept, result.Kept...)
	}
	slices.SortFunc(together.Removed, func(a, b Removal) int { return strings.Compare(a.Name, b.Name) })
	equal(t, summary(together), "a b c |")
}

func TestPruneYieldsToAMessage(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w := x.Done("w", checked("true"), "n", "1")
	x.Must(landIt(t, w))
	o := Options{Apply: true, Stop: func(context.Context, *ledger.Worker) error { w.NextRound(); return nil }}
	equal(t, summary(prune(x, o)), "| w: it changed meanwhile")
	equal(t, w.Tree.Read("n"), "1")
}

func TestPruneKeepsTheCallersDirectory(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w := x.Done("w", checked("true"), "dir/n", "1")
	x.Must(landIt(t, w))
	link := filepath.Join(t.TempDir(), "link")
	x.Must(os.Symlink(w.Tree.Path("dir"), link))
	equal(t, summary(prune(x, Options{Apply: true, CallerDir: link})), "| w: the current directory is in its worktree")
}

func TestDiscard(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w := x.Done("w", checked("true"), "n", "unlanded")
	w.Tree.Write("s", "staged")
	w.Tree.Git("add", "s")
	w.Tree.Remove("s")
	x.File("next", worker.Spec{After: []int{w.Number}})
	_, err := Run(t.Context(), x.Ledger, Options{Discard: true, Apply: true})
	refused(t, err, "needs a worker's name")
	_, err = Run(t.Context(), x.Ledger, Options{Names: []string{"w"}, Discard: true, Apply: true})
	refused(t, err, `"next" is after it`)
	result := prune(x, Options{Names: []string{"w", "next"}, Discard: true, Apply: true})
	equal(t, summary(result), "w next |")
	x.User.Git("gc", "-q", "--prune=now")
	equal(t, x.User.Git("show", result.Removed[0].Ref+":n"), "unlanded")
	equal(t, x.User.Git("show", result.Removed[0].Ref+"^2:s"), "staged")
}

// Whatever a worktree has been through, all that its files, index and commits
// held survives a prune and a garbage collection, in git or among the saved files.
func TestPruneLosesNothing(t *testing.T) {
	t.Parallel()
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 1))
			x := verifytest.New(t, "a", "a", "dir/b", "b", ".gitignore", "*.log\n")
			w := x.Done("w", checked("true"))
			commits := scramble(t, w, random)
			stop(w)

			o := Options{Names: []string{"w"}, Discard: seed%2 == 0}
			dry, _ := Run(t.Context(), x.Ledger, o)
			objects := append(commits, strings.Fields(w.Tree.Git("ls-files", "--format=%(objectname)"))...)
			files := filesOf(x, w)
			o.Apply = true
			if done, _ := Run(t.Context(), x.Ledger, o); len(done.Removed) == 0 {
				t.Log(summary(done))
				equal(t, len(dry.Removed), 0)
				equal(t, slices.Equal(filesOf(x, w), files), true)
				return
			}
			equal(t, w.Tree.Has(""), false)
			x.User.Git("reflog", "expire", "--expire=now", "--all")
			reachable := x.User.Git("rev-list", "--objects", "--all")
			for _, file := range files {
				id, name, _ := strings.Cut(file, " ")
				if slices.Contains(dry.Removed[0].Saved, name) {
					equal(t, x.User.Git("hash-object", w.SavedDir()+"/"+name), id)
				} else {
					objects = append(objects, id)
				}
			}
			for _, id := range objects {
				if !strings.Contains(reachable, id) {
					t.Errorf("lost %s; the files were %q", id, files)
				}
			}
		})
	}
}

// scramble does random things in a worktree, and returns the commits that it made.
func scramble(t *testing.T, w *member, random *rand.Rand) (commits []string) {
	names := []string{"a", "dir/b", "c", "new/d", "e.log", "logs/f.log"}
	for step := range 10 {
		name := names[random.IntN(len(names))]
		w.Tree.Write(name, fmt.Sprint("content ", step))
		commands := []string{
			"add -A", "add -f " + name, "commit -qm step", "commit -qam step", "commit -qam step --amend", "switch -qd", "switch -q wave/w",
			"reset -q --hard HEAD~", "checkout -q -- .", "rm -qf " + name, "update-index --assume-unchanged " + name,
			"update-index --skip-worktree " + name, "rebase -q --autostash --exec false main", "land", "land",
		}
		command := commands[random.IntN(len(commands))]
		if t.Log(name, command); command == "land" {
			_ = landIt(t, w)
			continue
		}
		_, _ = w.Tree.Try(strings.Fields(command)...)
		commits = append(commits, w.Tree.Head())
	}
	if random.IntN(3) > 0 {
		_ = landIt(t, w)
	}
	return commits
}

// filesOf lists a worktree's files as "BLOB NAME".
func filesOf(x *world, w *member) []string {
	var names []string
	x.Must(fs.WalkDir(os.DirFS(w.Worktree()), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != ".git" {
			names = append(names, name)
		}
		return err
	}))
	files := strings.Fields(w.Tree.Git(append([]string{"hash-object"}, names...)...))
	for i, name := range names {
		files[i] += " " + name
	}
	return files
}
