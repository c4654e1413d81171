package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

// A realSize is the size of a Node project, and of a wave in it.
type realSize struct{ tracked, packages, briefs int }

const (
	filesInPackage = 100
	realJobs       = 4
)

// realWaveByHand lands each of $1 briefs, $2 at a time. Each has a worktree and a clean checkout with an install, and both
// are removed. Unlike wavedeck, it does not check again when the base has moved. Git cannot add two worktrees at once.
const realWaveByHand = `seq "$1" | xargs -P "$2" -n 1 sh -ec '
name=brief-$1 file=0/$(($1 % 100)).txt tree=$HOME/brief-$1 check=$HOME/check-$1 lock=$HOME/lock
merge="git commit-tree -p main -m $name \$(git merge-tree --write-tree main wave/$name)"
flock "$lock" git worktree add -q --no-checkout -b "wave/$name" "$tree" main
(cd "$tree" && git reset -q --hard && npm ci && echo "$name" > "$file" && git add -A && git commit -qm "Snapshot of $name")
flock "$lock" sh -c "git worktree add -q --no-checkout --detach $check \$($merge)"
(cd "$check" && git reset -q --hard && npm ci && grep -q "$name" "$file" && ` + hasInstall + `)
rm -rf "$check"
flock "$lock" sh -c "git merge -q --ff-only \$($merge)"
rm -rf "$tree"
flock "$lock" sh -c "git worktree prune && git branch -qD wave/$name"
' sh`

const hasInstall = "test -s node_modules/package-0/lib/1.js"

// A realProject is a Node project whose packages are all in a cache of npm's.
type realProject struct {
	*bench
	realSize
	cache, manifest, lockfile string
}

func (b *bench) realProject(size realSize) *realProject {
	w := b.world(1)
	p := &realProject{bench: b, realSize: size, cache: w.path("cache")}
	add := []string{"cache", "add", "--offline", "--cache", p.cache}
	var wanted, locked []string
	for i := range size.packages {
		name := fmt.Sprint("package-", i)
		tarball := packageTarball(name)
		sum := sha512.Sum512(tarball)
		add = append(add, w.write(name+".tgz", string(tarball)))
		wanted = append(wanted, fmt.Sprintf(`%q: "1.0.0"`, name))
		locked = append(locked, fmt.Sprintf(`"node_modules/%s": {"version": "1.0.0", "resolved": "https://registry.invalid/%[1]s.tgz", "integrity": "sha512-%s"}`,
			name, base64.StdEncoding.EncodeToString(sum[:])))
	}
	w.run("npm", add...)
	p.manifest = `{"name": "shop", "dependencies": {` + strings.Join(wanted, ",\n") + "}}"
	p.lockfile = `{"name": "shop", "lockfileVersion": 3, "packages": {"": ` + p.manifest + ",\n" + strings.Join(locked, ",\n") + "}}"
	return p
}

// packageTarball makes a package of files of about 2 kB.
func packageTarball(name string) []byte {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	add := func(path, text string) {
		check(archive.WriteHeader(&tar.Header{Name: "package/" + path, Mode: 0o644, Size: int64(len(text))}))
		must(io.WriteString(archive, text))
	}
	add("package.json", fmt.Sprintf(`{"name": %q, "version": "1.0.0"}`, name))
	for i := 1; i < filesInPackage; i++ {
		add(fmt.Sprintf("lib/%d.js", i), strings.Repeat(fmt.Sprintf("exports.f = () => '%s %d';\n", name, i), 56))
	}
	check(errors.Join(archive.Close(), compressed.Close()))
	return out.Bytes()
}

// checkout makes a world with the project, whose npm counts its calls.
func (p *realProject) checkout() *world {
	w := p.world(p.tracked)
	w.write("repo/package.json", p.manifest)
	w.write("repo/package-lock.json", p.lockfile)
	w.write("repo/.gitignore", "node_modules\n")
	w.write("repo/.wavedeck.toml", "deps = 'npm ci'\n")
	w.run("git", "add", "-A")
	w.run("git", "commit", "-q", "--amend", "-m", "A Node project")
	w.run("wavedeck", "trust", "--yes")

	w.write(".npmrc", "offline=true\naudit=false\nfund=false\nupdate-notifier=false\nlogs-max=0\ncache="+p.cache+"\n")
	w.countCalls("npm")
	syscall.Sync() // or wavedeck's syncs would wait for the files that were just made
	return w
}

// expectWhole counts the tracked and the installed files of a checkout.
func (p *realProject) expectWhole(dir string) {
	count := func(pattern string) int { return len(must(filepath.Glob(filepath.Join(dir, pattern)))) }
	tracked, installed := count("[0-9]*/*.txt"), count("node_modules/*/lib/*.js")+count("node_modules/*/package.json")
	expect(tracked == p.tracked && installed == p.packages*filesInPackage, "%s has %d tracked files, and %d installed", dir, tracked, installed)
}

var fullSize = realSize{tracked: 30000, packages: 200, briefs: 20}

func realWave(b *bench) { b.realProject(fullSize).compareWaves() }

func warm(b *bench) { b.realProject(fullSize).compareWarm() }

func (p *realProject) compareWaves() {
	var installs pair
	measure := func(count *float64, land func(w *world)) func() float64 {
		return func() float64 {
			w := p.checkout()
			took := timed(func() { land(w) })()
			w.expectCommits(p.briefs)
			expect(w.run("git", "branch", "--list", "wave/*") == "", "a worker's branch is left")
			*count = w.calls()
			return took / 1000
		}
	}
	jobs := strconv.Itoa(realJobs)
	p.print(row{work: fmt.Sprintf("Real repository: %d briefs through `run --land --prune`, from cold", p.briefs), unit: "s", against: "a shell script", atMost: 0.4},
		pairs(1, measure(&installs.ours, func(w *world) {
			w.run("wavedeck", "run", w.trivialWave(p.briefs, " && "+hasInstall), "--land", "--prune", "-j", jobs)
		}), measure(&installs.theirs, func(w *world) {
			w.run("sh", "-c", realWaveByHand, "sh", strconv.Itoa(p.briefs), jobs)
		})))
	p.print(row{work: "… installs in that wave", against: "the script", ceiling: realJobs + 3}, []pair{installs})
}

func (p *realProject) compareWarm() {
	w := p.checkout()
	// The worker's program and its check each write down when they began.
	const stamp = "date +%s%N > ~/began"
	untilStamp := func(work func()) float64 {
		w.write("began", "")
		began, installs := time.Now(), w.calls()
		work()
		expect(w.calls() == max(installs, 1), "it did not install exactly once")
		return float64(must(strconv.ParseInt(strings.TrimSpace(read(w.path("began"))), 10, 64))-began.UnixNano()) / 1e6
	}
	var last *ledger.Worker
	dispatch := func() float64 {
		took := untilStamp(func() {
			last = w.dispatch(1, "Work.", "--check", stamp+"; cp 0/0.txt ~/checked && "+hasInstall, "--", "sh", "-c", stamp+"; wavedeck report --status done")[0]
			w.run("wavedeck", "gate", last.Name)
		})
		p.expectWhole(last.Worktree())
		return took
	}
	dispatchAfterPrune := func() float64 {
		w.run("wavedeck", "prune", last.Name, "--discard", "--apply")
		return dispatch()
	}
	verify := func() float64 {
		edit := w.newName()
		check(os.WriteFile(filepath.Join(last.Worktree(), "0", "0.txt"), []byte(edit), 0o600))
		took := untilStamp(func() { w.expectOutput("pass, on snapshot", "wavedeck", "verify", last.Name) })
		expect(read(w.path("checked")) == edit, "the check saw other files")
		return took
	}
	byHand := func() float64 {
		var tree string
		took := timed(func() {
			tree = w.addWorktree()
			w.run("npm", "ci", "--prefix", tree)
		})()
		p.expectWhole(tree)
		syscall.Sync()
		return took
	}
	compare := func(work string, atMost float64, ours func() float64) {
		p.print(row{work: "Real repository: " + work, unit: "ms", against: "`git worktree add`, `npm ci`", atMost: atMost}, pairs(3, ours, byHand))
	}
	dispatch() // installs
	compare("a warm `dispatch`, with no worktree to reuse", 0.6, dispatch)
	compare("a warm `dispatch`, after a prune", 0.6, dispatchAfterPrune)
	verify() // makes the checkout
	syscall.Sync()
	compare("a warm `verify`, up to the start of the check", 0.15, verify)
}
