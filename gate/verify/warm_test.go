package verify_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/listing"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/pool"
)

// describeCheckout prints all that a check could see of its checkout, with the checkout's own path as HERE.
const describeCheckout = `{
find . -path ./.git -prune -o -type d -print -o -type l -print -o -type p -print | sort
find . -path ./.git -prune -o -type f -perm -100 -print | sort
find . -path ./.git -prune -o -type f -links +1 -print
find . -type d ! -perm -700
find . -path ./.git -prune -o -type f -exec grep '' /dev/null {} + | sort
find . -type l -exec readlink {} \; | sort
git status --porcelain; git ls-files -v; git rev-parse HEAD^{tree}; ls "$(git rev-parse --git-dir)" | grep -e rebase -e MERGE
} | sed "s|$(pwd -P)|HERE|"`

// fakeInstall has what real ones have: a link, a script that names its checkout, and an empty folder.
const fakeInstall = `rm -rf mods && mkdir -p mods/a/deep mods/bin mods/empty && cp yarn.lock mods/a/deep/v && echo lib > mods/a/lib &&
echo "exec $(pwd -P)/mods/a/lib" > mods/bin/run && chmod +x mods/bin/run && ln -s ../a/lib mods/bin/rel &&
ln -s "$(pwd -P)/src" mods/own && echo "mods/$(cat yarn.lock)" > "mods/$(cat yarn.lock)"`

// scribbles are what a worker or a check may do to its checkout. $OUT is a folder of the user's.
var scribbles = []string{
	`echo BAD >> mods/a/lib`,
	`cp -p mods/a/lib "$OUT/time$$"; echo BAD > mods/a/lib; touch -r "$OUT/time$$" mods/a/lib`,
	`cp -p src/a "$OUT/time$$"; printf X | dd of=src/a conv=notrunc; touch -r "$OUT/time$$" src/a`,
	`rm -rf mods/a`, `rm -rf mods src`, `mv mods/a mods/b`, `mv mods/a/lib src/lib`,
	`rm -rf mods/a; ln -s "$OUT/outside" mods/a`, `rm -rf src; ln -s "$OUT/outside" src`,
	`ln mods/a/lib "$OUT/link$$"`, `rm mods/a/lib; ln "$OUT/outside/lib" mods/a/lib`,
	`mkdir -p build/x mods/new src/empty; echo BAD > build/x/y; echo BAD > mods/empty/z`,
	`chmod +x src/a mods/a/lib`, `chmod 500 mods/a src`, `chmod 500 .`, `mkfifo mods/pipe`,
	`echo BAD >> .env`, `rm .env`, `echo '* text eol=crlf' > .gitattributes; rm src/a; git checkout src/a`,
	`git update-index --assume-unchanged src/a; echo BAD > src/a`, `git update-index --skip-worktree src/a; rm src/a`,
	`git rm -rq src`, `mkdir "$(git rev-parse --git-dir)/rebase-merge"`, `rm .git; git init -q`,
}

type warmWorld struct {
	*verifytest.World
	t      *testing.T
	random *rand.Rand
	out    *gittest.Repo
}

func (x *warmWorld) sh(dir, script string) string {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = dir
	out, _ := cmd.Output() // one scribble may get in the way of the next
	return string(out)
}

func (x *warmWorld) scribble() string {
	script := "OUT=" + shellquote.Join(x.out.Dir)
	for range 1 + x.random.IntN(3) {
		script += "\n" + scribbles[x.random.IntN(len(scribbles))]
	}
	return script + "\n"
}

// edit returns a change to the repository, as the arguments of Write.
func (x *warmWorld) edit() []string {
	n := fmt.Sprintln(x.random.IntN(3))
	edits := [][]string{{"src/a", n}, {"src/a", n}, {"src/d/" + n[:1], n}, {"yarn.lock", n}, {".gitattributes", "src/b eol=" + []string{"lf", "crlf"}[x.random.IntN(2)]}}
	return edits[x.random.IntN(len(edits))]
}

// cold describes a checkout of the tree that owes nothing to wavedeck.
func (x *warmWorld) cold(tree string) string {
	dir := filepath.Join(gittest.TempDir(x.t), "cold")
	x.User.Git("worktree", "add", "--quiet", "--detach", dir, x.User.Git("commit-tree", "-m", "Cold", tree))
	gittest.At(x.t, dir).Write(".env", x.User.Read(".env"))
	return x.sh(dir, fakeInstall+"\n"+describeCheckout)
}

// useWorktree makes a worker's worktree from the pool, compares it with a cold one, scribbles in it and gives it back.
func (x *warmWorld) useWorktree(name string, deps worker.Deps) {
	ctx := x.t.Context()
	filed := x.File(name, worker.Spec{Deps: deps})
	filed.Edit(func(e ledger.Edit) { e.Fork, e.Branch = x.User.Head(), name })
	w := filed.Load()
	x.Must(machine.MakeWorktree(ctx, x.Repo, w, func() (*ledger.Worker, error) { return w, nil }))
	run := func() error { x.sh(w.Worktree(), deps.Commands[0]); return nil }
	x.Must(pool.OfWorker(w.WorkerDir).Install(ctx, pool.Install{Deps: deps, Worker: w, Repo: x.Repo, IsBase: true, Run: run, Say: func(string) {}}))
	if warm, cold := x.sh(w.Worktree(), describeCheckout), x.cold("HEAD^{tree}"); warm != cold {
		x.t.Fatalf("the worktree of %s is not as a new one:\n%s", name, udiff.Unified("cold", "warm", cold, warm))
	}
	x.sh(w.Worktree(), x.scribble()+"chmod 700 .")
	x.Must(x.Repo.MoveToTrash(w.Worktree(), w.Trash()))
	x.Must(pool.OfWorker(w.WorkerDir).GiveBack(w.Trash()))
}

func TestAWarmVerdictEqualsTheColdOne(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			x := &warmWorld{t: t, random: rand.New(rand.NewPCG(seed, 0)), out: gittest.At(t, gittest.TempDir(t))}
			path := func(name string) string { return shellquote.Join(x.out.Path(name)) }
			x.out.Write("outside/lib", "mine\n", "describe", describeCheckout)
			t.Cleanup(func() { x.Must(listing.RemoveAll(x.out.Path("outside"))) }) // a scribble may make it read-only
			// This install can be killed, and makes a hard link to a store.
			deps := worker.Deps{Commands: []string{fmt.Sprintf(
				`mkdir mods; if rm %s; then kill -9 $PPID; exit; fi; %s && cp mods/a/lib %[3]s$$ && ln -f %[3]s$$ mods/a/lib`,
				path("kill"), fakeInstall, path("store"))}}
			x.World = verifytest.New(t, ".gitignore", "mods\nbuild\n.env\n", ".worktreeinclude", ".env\n", "yarn.lock", "0\n",
				"src/a", "0\n", "src/b", "b\n", ".wavedeck.toml", "deps = '''"+deps.Commands[0]+"'''\n")
			x.User.Write(".env", "A=1\n")
			// The check is red if its checkout has a 2 in src/a, or anything that was scribbled.
			check := fmt.Sprintf("%s > %s; grep -q -e 'src/a:2' -e BAD %[2]s; found=$?; . %s; test $found = 1",
				"sh "+path("describe"), path("seen"), path("scribble"))
			for step := range 8 {
				name := fmt.Sprint("w", step)
				if x.random.IntN(3) == 0 {
					x.User.Commit("Move on "+name, append(x.edit(), "moves", name+"\n")...)
					x.User.Write(".env", "A="+name+"\n")
				}
				x.useWorktree("spare-"+name, deps)
				w := x.DoneTask(name, task{Check: list(check + " # " + name)}, append(x.edit(), name, "new\n")...)
				if x.random.IntN(3) == 0 {
					x.killOneVerification(w)
				}
				x.out.Write("scribble", x.scribble())
				v, err := verify.Run(t.Context(), w.Load(), verify.Options{Again: x.random.IntN(8) == 0})
				x.Must(err)
				warm, cold := x.out.Read("seen"), x.cold(v.Tree)
				if warm != cold {
					t.Fatalf("the checkout of %s is not as a new one:\n%s", name, udiff.Unified("cold", "warm", cold, warm))
				}
				want := worker.Pass
				if strings.Contains(cold, "src/a:2") {
					want = worker.Fail
				}
				if v.Result != want {
					t.Fatalf("%s: got %s, want %s: %+v", name, v.Result, want, v.Steps)
				}
			}
			if outside := x.sh(x.out.Path("outside"), "ls"); !strings.Contains(outside, "lib") {
				t.Errorf("a link has led to the deletion of the user's file: %q", outside)
			}
			if pool.Size(x.Ledger) == 0 {
				t.Error("nothing was kept for reuse")
			}
		})
	}
}

// killOneVerification kills the verifier in an install, in the check, or at a moment that the seed chooses.
func (x *warmWorld) killOneVerification(w *verifytest.Worker) {
	x.out.Write("kill", "", "scribble", x.scribble()+"kill -9 $PPID; exit 0\n")
	killed := make(chan error, 1)
	delay := time.Duration(x.random.IntN(300)) * time.Millisecond
	timer := time.AfterFunc(delay, func() { killed <- verify.Verifier(w.WorkerDir).End(0) })
	_, _ = verify.Run(x.t.Context(), w.Load(), verify.Options{}) // it fails, unless it ends on an inconclusive verdict
	if !timer.Stop() {
		x.Must(<-killed)
	}
	x.Must(os.RemoveAll(x.out.Path("kill")))
	// A killed git may leave reftable's one lock. That could be anyone's, so docs/state.md has the user delete it.
	x.Must(os.RemoveAll(x.User.Path(".git/reftable/tables.list.lock")))
}

func TestAFailedInstallIsTheWorksFaultOnlyIfTheBaseInstalls(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		base, work string
		want       any
	}{
		"the work":    {"mkdir mods", "echo the lockfile is out of date; exit 1", worker.Fail},
		"the base":    {"exit 1", "exit 2", worker.Inconclusive},
		"the network": {"mkdir mods", "echo npm error code EAI_AGAIN; exit 1", worker.Inconclusive},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x := verifytest.New(t, ".gitignore", "mods\n", "yarn.lock", c.base, ".wavedeck.toml", `deps = "sh yarn.lock"`)
			v, err := verify.Run(t.Context(), x.DoneTask("w", task{Check: list("true")}, "yarn.lock", c.work).Load(), verify.Options{})
			x.Must(err)
			if v.Result != c.want || !strings.Contains(fmt.Sprint(v.Steps), `deps "sh yarn.lock"`) {
				t.Errorf("got %s, want %s: %+v", v.Result, c.want, v.Steps)
			}
		})
	}
}
