package pool_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/listing"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/pool"
	"github.com/wavedeck/wavedeck/worktree"
	"golang.org/x/sync/errgroup"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

type world struct {
	t        *testing.T
	user     *gittest.Repo
	repo     *worktree.Repo
	ledger   *ledger.Ledger
	deps     worker.Deps
	installs atomic.Int32
}

func newWorld(t *testing.T, command string, files ...string) *world {
	t.Parallel()
	return newSerialWorld(t, command, files...)
}

func newSerialWorld(t *testing.T, command string, files ...string) *world {
	x := &world{t: t, deps: worker.Deps{Commands: []string{command}}}
	x.user = gittest.New(t, append([]string{"yarn.lock", "1", "src/a", "1", ".gitignore", "mods\nbig\n"}, files...)...)
	var err error
	x.repo, err = worktree.Open(t.Context(), x.user.Dir)
	x.must(err)
	x.ledger, err = ledger.Open(gittest.TempDir(t), x.repo.Common, x.repo.Main)
	x.must(err)
	x.must(x.ledger.Init())
	return x
}

func (x *world) must(err error) {
	x.t.Helper()
	if err != nil {
		x.t.Fatal(err)
	}
}

func (x *world) expect(what string, got, want any) {
	x.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		x.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// checkOut returns a slot with the user's commit.
func (x *world) checkOut() (*pool.Slot, *gittest.Repo) {
	x.t.Helper()
	ctx := x.t.Context()
	slot, err := pool.TakeSlot(ctx, x.repo, x.ledger)
	x.must(err)
	included, err := x.repo.Included(ctx, slot.Dir)
	x.must(err)
	x.must(slot.Through(x.repo, included, x.deps).Checkout(ctx, slot.Dir, x.user.Head(), x.ledger.WithRepoLock))
	x.must(slot.Include(x.repo))
	return slot, gittest.At(x.t, slot.Dir)
}

// install returns what it said.
func (x *world) install(slot *pool.Slot, in pool.Install) (said string, err error) {
	in.Deps, in.Worker = x.deps, cmp.Or(in.Worker, &ledger.Worker{})
	in.Say = func(line string) { said += line }
	in.Run = func() error {
		x.installs.Add(1)
		cmd := exec.Command("sh", "-ec", x.deps.Commands[0])
		cmd.Dir = slot.Dir
		return cmd.Run()
	}
	err = slot.Install(x.t.Context(), in)
	return said, err
}

// once installs in a checkout, and gives that back.
func (x *world) once(in pool.Install) string {
	x.t.Helper()
	slot, _ := x.checkOut()
	defer slot.Release(x.t.Context())
	said, err := x.install(slot, in)
	x.must(err)
	return said
}

func stamp(x *world, path string) listing.Stamp {
	x.t.Helper()
	s, err := listing.Stat(path)
	x.must(err)
	return s
}

var onBase = pool.Install{IsBase: true}

func TestOnlyWhatDiffersIsWrittenAgain(t *testing.T) {
	x := newWorld(t, "mkdir mods; echo 1 > mods/kept; echo 1 > mods/edited")
	slot, files := x.checkOut()
	_, err := x.install(slot, onBase)
	x.must(err)
	tracked, installed := stamp(x, files.Path("README.md")), stamp(x, files.Path("mods/kept"))
	files.Write("mods/edited", "2\n")
	slot.Release(t.Context())

	x.user.Commit("Next", "src/a", "2")
	next, files := x.checkOut()
	_, err = x.install(next, onBase)
	x.must(err)
	x.expect("the path", next.Dir, slot.Dir)
	x.expect("a tracked file", stamp(x, files.Path("README.md")), tracked)
	x.expect("an installed file", stamp(x, files.Path("mods/kept")), installed)
	x.expect("the others", files.Read("src/a")+files.Read("mods/edited"), "21\n")
	x.expect("installs", x.installs.Load(), 1)
}

func TestInstallsThatStartTogetherRunOnceAndNameTheirOwnCheckouts(t *testing.T) {
	x := newWorld(t, `mkdir mods; echo "$PWD/src $PWD" > mods/path; ln -s "$PWD/src" mods/link`)
	var all errgroup.Group
	var checkouts []*gittest.Repo
	var slots []*pool.Slot
	for range 4 {
		slot, files := x.checkOut()
		slots, checkouts = append(slots, slot), append(checkouts, files)
	}
	for _, slot := range slots {
		all.Go(func() error { _, err := x.install(slot, onBase); return err })
	}
	x.must(all.Wait())
	x.expect("installs", x.installs.Load(), 1)
	for _, files := range checkouts {
		target, _ := os.Readlink(files.Path("mods/link"))
		x.expect("the link", target, files.Path("src"))
		x.expect("the file", files.Read("mods/path"), files.Path("src")+" "+files.Dir+"\n")
	}
}

func TestAResultIsOnlyForThoseWhoTrustWhatMadeIt(t *testing.T) {
	x := newWorld(t, "mkdir mods; touch mods/a")
	numbered := func(n int) *ledger.Worker { return &ledger.Worker{WorkerDir: ledger.WorkerDir{Number: n}} }
	elsewhere := numbered(4)
	elsewhere.Spec.BaseBranch = "a-strangers"
	for _, step := range []struct {
		what     string
		in       pool.Install
		installs int
	}{
		{"a worker's tree", pool.Install{Worker: numbered(1)}, 1},
		{"the same worker", pool.Install{Worker: numbered(1)}, 0},
		{"another worker", pool.Install{Worker: numbered(2)}, 1},
		{"the base in a sandbox", pool.Install{IsBase: true, Rules: "sandbox"}, 1},
		{"the base", onBase, 1},
		{"any worker on that", pool.Install{Worker: numbered(3)}, 0},
		{"another base", pool.Install{Worker: elsewhere, IsBase: true}, 1},
	} {
		x.once(step.in)
		x.expect(step.what, x.installs.Swap(0), step.installs)
	}
}

func TestAChangedInputInstallsAnew(t *testing.T) {
	x := newWorld(t, "sh install.sh", "install.sh", "mkdir mods; touch mods/a")
	for _, step := range []struct {
		inputs   []string
		file     string
		installs int
	}{
		{nil, "first", 1}, {nil, "src/a", 0}, {nil, "yarn.lock", 1}, {nil, "web/package.json", 1}, {nil, "install.sh", 1},
		{[]string{"src/*"}, "second", 1}, {[]string{"src/*"}, "web/uv.lock", 0}, {[]string{"src/*"}, "src/b", 1},
	} {
		x.deps.Inputs = step.inputs
		x.user.Commit("Edit", step.file, "mkdir mods; touch mods/b")
		x.once(onBase)
		x.expect(step.file, x.installs.Swap(0), step.installs)
	}
}

func TestWhatAnInstallReadsIsAnInput(t *testing.T) {
	const manifest = `{"bin": {"tool": "./cli.js"}, "scripts": {"boot": "node boot.js && npm run boot", "test": "node test.js"}}`
	for name, c := range map[string]struct {
		command, file, before, after string
		installs                     int
	}{
		"a recipe":             {"make deps", "Makefile", "1", "2", 2},
		"a recipe below":       {"make -C web", "web/Makefile", "1", "2", 2},
		"a part of a recipe":   {"make deps", "rules/deps.mk", "1", "2", 2},
		"an unused recipe":     {"npm ci", "Makefile", "1", "2", 1},
		"an argument":          {"pip install --requirement=dev.txt", "dev.txt", "1", "2", 2},
		"an included list":     {"pip install .", "lists/base.txt", "1", "2", 2},
		"a list in that list":  {"pip install .", "lists/pins", "1", "2", 2},
		"what a recipe names":  {"just", "gems.rb", "1", "2", 2},
		"what a README names":  {"pip install .", "main.py", "1", "2", 1},
		"a glob":               {"cat s/*.txt > all", "s/v.txt", "1", "2", 2},
		"a new match of it":    {`for f in "$PWD"/s/*.txt; do :; done`, "s/v.txt", "", "2", 2},
		"no match of it":       {"cat s/*.txt > all", "s/v.go", "1", "2", 1},
		"the end of a case":    {"case a in *) :;; esac", "main.go", "1", "2", 1},
		"a copied folder":      {"cd web && cp -r ./s/ mods", "web/s/deep/v", "1", "2", 2},
		"the target of a copy": {"cp env web && npm ci --prefix web", "web/main.js", "1", "2", 1},
		"a recipe's folder":    {"just", "third_party/v", "1", "2", 2},
		"an imported module":   {"python3 boot.py", "tools/pins.py", "1", "2", 2},
		"a sourced file":       {". ./vars", "vars", "1", "2", 2},
		"what a script names":  {"sh install.sh", "packages", "1", "2", 2},
		"a package's script":   {"npm run boot", "boot.js", "1", "2", 2},
		"an unused script":     {"npm run boot", "test.js", "1", "2", 1},
		"a new program":        {"npm ci", "cli.js", "", "#!/bin/sh\n", 2},
		"another interpreter":  {"npm ci", "cli.js", "#!/bin/sh\n", "#!/bin/node\n", 2},
		"an edit of a program": {"npm ci", "cli.js", "#!/bin/sh\n1", "#!/bin/sh\n2", 1},
	} {
		t.Run(name, func(t *testing.T) {
			x := newWorld(t, "mkdir mods; touch mods/a; exit; "+c.command, "package.json", manifest, "install.sh", "pip install -r packages; sh install.sh",
				"requirements.txt", "\uFEFF-r lists/base.txt # see USAGE.md\r\n-rlists/more.txt\r\n", "lists/more.txt", "--constraint=pins\n-r ../requirements.txt",
				"USAGE.md", "Run main.py", "justfile", "deps:\n\tbundle install --gemfile 'gems.rb'\n\t@cp -r third_party mods",
				"boot.py", "from tools.pins import all")
			for _, content := range []string{c.before, c.after} {
				if content != "" {
					x.user.Commit("Edit", c.file, content)
				}
				x.once(onBase)
			}
			x.expect("installs", x.installs.Load(), c.installs)
		})
	}
}

func TestTheUsersSettingsForAnInstallerAreInputs(t *testing.T) {
	x := newSerialWorld(t, "mkdir mods; touch mods/a")
	home := gittest.At(t, gittest.TempDir(t))
	t.Setenv("HOME", home.Dir)
	for _, step := range []struct {
		npmrc, omit string
		installs    int
	}{{"", "", 1}, {"omit=dev\n", "", 1}, {"omit=dev\n//example.com/:_authToken=new\n", "", 0}, {"", "dev", 1}, {"", "", 0}} {
		home.Write(".npmrc", step.npmrc)
		t.Setenv("npm_config_omit", step.omit)
		x.once(onBase)
		x.expect(step.npmrc+step.omit, x.installs.Swap(0), step.installs)
	}
}

func TestWhatCannotBeReusedRunsInEachCheckout(t *testing.T) {
	for want, c := range map[string]struct{ command, manifest string }{
		"adds nothing":      {command: "true"},
		`changes "src/a"`:   {command: "mkdir mods; echo 2 > src/a"},
		"holds the path":    {command: `mkdir mods; printf '\0%s' "$PWD" > mods/program`},
		"other checkouts":   {command: "mkdir mods; ln -s /gone/with/the/sandbox mods/python"},
		"the submodule":     {command: "mkdir mods; touch mods/.git"},
		"from the sources":  {"mkdir dist; cp src/a dist", `{"scripts": {"prepare": "tsc"}}`},
		"node_modules/own":  {"mkdir node_modules; cp -r src node_modules/own", `{"dependencies": {"own": "file:src"}}`},
		"own-1.0.dist-info": {command: `mkdir -p mods/own-1.0.dist-info; echo '{"dir_info": {}}' > mods/own-1.0.dist-info/direct_url.json`},
	} {
		t.Run(want, func(t *testing.T) {
			x := newWorld(t, c.command, "package.json", c.manifest)
			first, _ := x.checkOut()
			_, err := x.install(first, onBase)
			x.must(err)
			if said := x.once(onBase); !strings.Contains(said, want) {
				t.Errorf("it says %q", said)
			}
			x.expect("installs", x.installs.Load(), 2)
		})
	}
}

func TestADamagedPoolIsNotUsed(t *testing.T) {
	for _, pattern := range []string{"deps/*/tree/mods/a", "deps/*/listing", "deps/*/result.json", "checks/*/listing", "checks/*/index", "checks/*/tree/src/a"} {
		t.Run(pattern, func(t *testing.T) {
			x := newWorld(t, "mkdir mods; echo whole > mods/a")
			x.once(onBase)
			for _, damaged := range []string{pattern, "checks/*/tree/mods/a"} {
				paths, _ := filepath.Glob(filepath.Join(x.ledger.PoolDir(), damaged))
				x.must(os.Truncate(paths[0], 0))
			}
			slot, files := x.checkOut()
			_, err := x.install(slot, onBase)
			x.must(err)
			x.expect("the files", files.Read("mods/a")+files.Read("src/a"), "whole\n1")
		})
	}
}

func TestAFolderInWhichAProcessStillWorksIsNotReused(t *testing.T) {
	x := newWorld(t, "true")
	slot, _ := x.checkOut()
	stray := exec.Command("sh", "-c", "read line; echo late > a")
	stray.Dir = slot.Dir + "/src"
	input, err := stray.StdinPipe()
	x.must(errors.Join(err, stray.Start()))
	slot.Release(t.Context())
	_, files := x.checkOut()
	x.must(input.Close())
	x.expect("the stray process failed", stray.Wait() != nil, true)
	x.expect("the file", files.Read("src/a"), "1")
}

func TestAFolderWithAnOpenFileIsNotReused(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lists open files")
	}
	x := newWorld(t, "true")
	slot, files := x.checkOut()
	stray, err := os.OpenFile(files.Path("src/a"), os.O_WRONLY|os.O_APPEND, 0)
	x.must(err)
	slot.Release(t.Context())
	_, files = x.checkOut()
	_, err = stray.WriteString("late")
	x.must(errors.Join(err, stray.Close()))
	x.expect("the file", files.Read("src/a"), "1")
}

func TestIncludedFilesAreCopiedOnlyWhenTheyDiffer(t *testing.T) {
	x := newWorld(t, "true", ".worktreeinclude", "big\n")
	x.user.Write("big/kept", "1", "big/edited", "1", "big/changed", "1", "big/gone/a", "1")
	for i := range 200 {
		x.user.Write(fmt.Sprint("big/", i), "")
	}
	slot, files := x.checkOut()
	kept := stamp(x, files.Path("big/kept"))
	files.Write("big/edited", "2")
	slot.Release(t.Context())
	x.user.Write("big/changed", "3")
	x.user.Remove("big/gone/a")
	_, files = x.checkOut()
	x.expect("an untouched copy", stamp(x, files.Path("big/kept")), kept)
	x.expect("the others", fmt.Sprint(files.Read("big/edited"), files.Read("big/changed"), files.Has("big/gone")), "13false")
	files.Write(".gitignore", "")
	now, err := x.repo.Capture(t.Context(), files.Dir)
	x.must(err)
	x.expect("copies in a snapshot", x.user.Git("ls-tree", now.Tree, "big"), "")
}

func TestThePoolIsBoundedAndCanBeEmptied(t *testing.T) {
	x := newWorld(t, "mkdir mods; touch mods/a")
	var slots []*pool.Slot
	for range 10 {
		slot, _ := x.checkOut()
		slots = append(slots, slot)
	}
	for _, slot := range slots {
		slot.Release(t.Context())
	}
	x.once(onBase)
	kept := func() int {
		paths, _ := filepath.Glob(x.ledger.PoolDir() + "/*/*/tree")
		return len(paths)
	}
	x.expect("eight folders and a result", kept(), 9)
	x.expect("it has a size", pool.Size(x.ledger) > 0, true)
	_, inUse := x.checkOut()
	x.must(pool.Empty(t.Context(), x.repo, x.ledger))
	x.expect("what is left", fmt.Sprint(kept(), pool.Size(x.ledger), inUse.Has("src/a")), "0 0 true")
}

func TestAWorktreeWhoseMakingWasCutShortKeepsNoEarlierInstall(t *testing.T) {
	x := newWorld(t, "mkdir mods; cp yarn.lock mods/a")
	create := func(name string, isKilled bool) ledger.WorkerDir {
		w, err := x.ledger.CreateWorker(len(name), name, "", worker.Spec{}, "brief")
		x.must(err)
		checkout := pool.OfWorker(w)
		x.must(checkout.Through(x.repo, worktree.Included{}, x.deps).Create(t.Context(), w.Worktree(), name, x.user.Head()))
		x.expect("it has the earlier install", gittest.At(t, w.Worktree()).Has("mods"), isKilled)
		if !isKilled {
			x.must(checkout.Include(x.repo))
		}
		_, err = x.install(&pool.Slot{Checkout: *pool.OfWorker(w)}, pool.Install{IsBase: true, Repo: x.repo})
		x.must(err)
		return w
	}
	first := create("a", false)
	x.must(x.repo.MoveToTrash(first.Worktree(), first.Trash()))
	x.must(pool.OfWorker(first).GiveBack(first.Trash()))
	x.user.Commit("Upgrade", "yarn.lock", "2")
	x.expect("the install", gittest.At(t, create("bb", true).Worktree()).Read("mods/a"), "2")
}

func TestNoPrivateFileStaysInThePool(t *testing.T) {
	for name, attributes := range map[string]string{"included": "", "encrypted": "vault filter=git-crypt\n"} {
		t.Run(name, func(t *testing.T) {
			x := newWorld(t, "true", ".worktreeinclude", ".env\nkeys\n", ".gitignore", ".env\nkeys\n", ".gitattributes", attributes)
			x.user.Write(".env", "1", "src/.env", "1", "keys/id", "1")
			slot, files := x.checkOut()
			x.expect("the copies", files.Read(".env")+files.Read("src/.env")+files.Read("keys/id"), "111")
			slot.Release(t.Context())
			x.expect("it was kept", pool.Size(x.ledger) > 0, attributes == "")
			for _, private := range []string{".env", "src/.env", "keys"} {
				left, _ := filepath.Glob(x.ledger.PoolDir() + "/*/*/tree/" + private)
				x.expect(private, left, []string{})
			}
			_, files = x.checkOut()
			x.expect("the next copies", files.Read(".env")+files.Read("src/.env")+files.Read("keys/id"), "111")
		})
	}
}
