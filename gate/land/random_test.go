package land

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// A careless worker and a busy user each run random git commands. Every edit adds a line that names its author and is
// never written twice, so a tree shows whose edits it holds. After each land, the base is either unchanged, or it is
// its old tip plus the edits that the worker has, and passes the check.
func TestRandomGitUseLandsOnlyTheWorkersOwnEdits(t *testing.T) {
	t.Parallel()
	var landed, refused atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d sequences: %d landings, %d refusals", randomSequences, landed.Load(), refused.Load())
		if !t.Failed() && landed.Load()+refused.Load() > 10 && (landed.Load() == 0 || refused.Load() == 0) {
			t.Error("the sequences do not reach both outcomes")
		}
	})
	seeds := []uint64{507, 956, 1194} // these amend a commit of the other's, which few do
	for seed := range uint64(randomSequences) {
		if !slices.Contains(seeds, seed) {
			seeds = append(seeds, seed)
		}
	}
	for _, seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			g := newGame(t, seed)
			for range 2 {
				g.play(2 + g.random.IntN(7))
				if g.land() {
					landed.Add(1)
				} else {
					refused.Add(1)
				}
			}
		})
	}
}

type game struct {
	t      *testing.T
	x      *world
	w      *member
	random *rand.Rand
	edits  int
	landed []string // the worker's lines that have been on main
	story  []string
}

func newGame(t *testing.T, seed uint64) *game {
	g := &game{t: t, random: rand.New(rand.NewPCG(seed, 0))}
	g.x = verifytest.New(t, "shared.txt", longFile, "clash.txt", "")
	g.x.User.Git("branch", "release")
	g.x.User.Git("switch", "-qc", "feature")
	g.x.User.Commit("Feature", "feature.txt", "user-feature\n")
	g.x.User.Git("switch", "-q", "main")
	g.x.User.Commit("Before", "before.txt", "user-before\n", "shared.txt", "user-first\n"+longFile)
	g.w = g.x.Done("w", checked("! test -e broken.txt"))
	return g
}

func (g *game) pick(choices ...string) string { return choices[g.random.IntN(len(choices))] }

// git runs a command that may well fail, and reports whether it succeeded.
func (g *game) git(in checkout, command string) bool {
	_, err := in.Try(append([]string{"-c", "core.editor=true"}, strings.Fields(command)...)...)
	g.story = append(g.story, fmt.Sprintf("%s: git %s (%v)", g.who(in), command, err))
	return err == nil
}

func (g *game) who(in checkout) string {
	if in == g.x.User {
		return "user"
	}
	return "worker"
}

// edit adds a line to a new file, to the author's own end of shared.txt, or to clash.txt, where edits conflict.
func (g *game) edit(in checkout) {
	g.edits++
	line := fmt.Sprintf("%s-%d\n", g.who(in), g.edits)
	name := g.pick(fmt.Sprintf("new-%d.txt", g.edits), "shared.txt", "shared.txt", "clash.txt")
	old, _ := os.ReadFile(in.Path(name))
	if name == "shared.txt" && in == g.x.User {
		in.Write(name, line+string(old))
	} else {
		in.Write(name, string(old)+line)
	}
	g.story = append(g.story, fmt.Sprintf("%s: writes %q to %s", g.who(in), line, name))
}

func (g *game) commit(in checkout, flags string) {
	g.git(in, "add --all")
	g.git(in, fmt.Sprintf("commit -q %s -m %s-commit-%d", flags, g.who(in), len(g.story)))
}

func (g *game) play(moves int) {
	for range moves {
		if g.random.IntN(3) == 0 {
			g.userMove(g.x.User)
		} else {
			g.workerMove(g.w.Tree)
		}
	}
	g.edit(g.w.Tree)
}

func (g *game) userMove(user checkout) {
	switch g.pick("commit", "commit", "commit", "amend", "reset", "revert", "switch", "dirty") {
	case "commit":
		g.edit(user)
		g.commit(user, "")
	case "amend":
		g.edit(user)
		g.git(user, "add --all")
		g.git(user, "commit -q --amend --no-edit")
	case "reset":
		g.git(user, "reset -q --hard HEAD~")
	case "revert":
		g.git(user, "revert --no-edit HEAD")
	case "switch":
		g.git(user, "switch -q "+g.pick("main", "main", "feature"))
	case "dirty":
		g.edit(user)
	}
}

func (g *game) workerMove(tree checkout) {
	target := g.pick("main", "main", "main", "release", "feature")
	switch g.pick("edit", "commit", "commit", "commit", "amend", "rebase", "merge", "stash", "reset", "switch", "break") {
	case "edit":
		g.edit(tree)
	case "commit":
		g.edit(tree)
		g.commit(tree, "")
	case "amend":
		g.edit(tree)
		g.commit(tree, "--amend")
	case "rebase":
		g.commit(tree, "")
		g.integrate(tree, "rebase", target)
	case "merge":
		g.commit(tree, "")
		g.integrate(tree, "merge", g.pick("", "", "", "--no-commit --no-ff ", "--strategy=ours ")+target)
	case "stash":
		g.git(tree, g.pick("stash -q", "stash -q --include-untracked", "stash pop -q"))
	case "reset":
		g.git(tree, "reset -q "+g.pick("--hard ", "--soft ", "--mixed ")+g.pick("HEAD~", target))
	case "switch":
		g.git(tree, g.pick("switch -q --detach "+target, "switch -q wave/w", fmt.Sprint("switch -qc own-", len(g.story))))
	case "break":
		g.story = append(g.story, "worker: breaks the check")
		tree.Write("broken.txt", "")
	}
}

// integrate rebases or merges. It then deals with a conflict in one of the ways that workers do.
func (g *game) integrate(tree checkout, command, args string) {
	if g.git(tree, command+" -q "+args) {
		return
	}
	switch g.pick("abort", "leave it", "keep the markers", "keep both sides") {
	case "abort":
		g.git(tree, command+" --abort")
	case "keep both sides":
		for _, name := range []string{"shared.txt", "clash.txt"} {
			if tree.Has(name) {
				tree.Write(name, markers.ReplaceAllString(tree.Read(name), ""))
			}
		}
		g.story = append(g.story, "worker: keeps both sides")
		fallthrough
	case "keep the markers":
		g.git(tree, "add --all")
		g.git(tree, command+" --continue")
	}
}

var markers = regexp.MustCompile(`(?m)^(<<<<<<<|=======|>>>>>>>).*\n`)

// lines returns the lines with the given start, as "path:line", of a revision or of "--untracked" for the files.
func lines(in checkout, start, where string) []string {
	args := []string{"grep", "-e", "^" + start, where, "--"}
	out, _ := in.Try(args...) // it exits 1 on no match
	found := map[string]bool{}
	for line := range strings.Lines(out) {
		found[strings.TrimPrefix(strings.TrimSpace(line), where+":")] = true
	}
	return slices.Sorted(maps.Keys(found))
}

// land lands the worker, checks the outcome, and reports whether the base moved.
func (g *game) land() bool {
	user := g.x.User
	tip, head := user.Git("rev-parse", "main"), user.Git("rev-parse", "--symbolic-full-name", "HEAD")
	usersLines, status := lines(user, "user-", "--untracked"), user.Git("status", "--short")
	err := land(g.t, g.w)
	g.story = append(g.story, fmt.Sprint("land: ", err))
	g.w.NextRound()
	g.w.Report(worker.StatusDone, "")

	g.expect("the user's lines in their checkout", lines(user, "user-", "--untracked"), usersLines)
	g.expect("the user's status", []string{user.Git("status", "--short")}, []string{status})
	g.expect("the user's HEAD", []string{user.Git("rev-parse", "--symbolic-full-name", "HEAD")}, []string{head})
	if user.Git("rev-parse", "main") == tip {
		return false
	}
	g.expect("land's error", []string{fmt.Sprint(err)}, []string{"<nil>"})
	g.expect("the parents of main", []string{user.Git("rev-parse", "main^@")}, []string{tip})
	g.expect("the user's lines on main", lines(user, "user-", "main"), lines(user, "user-", tip))
	g.expect("conflict markers on main", lines(user, "<<<<<<<", "main"), nil)
	g.expect("the file that fails the check", strings.Fields(user.Git("ls-tree", "--name-only", "main", "broken.txt")), nil)
	g.expectWorkersLines(tip)
	return true
}

// expectWorkersLines checks that the worker's lines on main are those in its worktree. A line that has landed before
// is exempt if the worker has since dropped it, or if the user has.
func (g *game) expectWorkersLines(tip string) {
	before, have := lines(g.x.User, "worker-", tip), lines(g.w.Tree, "worker-", "--untracked")
	onMain := lines(g.x.User, "worker-", "main")
	isExempt := func(line string) bool {
		return slices.Contains(g.landed, line) && slices.Contains(before, line) != slices.Contains(have, line)
	}
	landed := slices.Clone(onMain)
	g.expect("the worker's lines on main", slices.DeleteFunc(onMain, isExempt), slices.DeleteFunc(slices.Clone(have), isExempt))
	g.landed = append(g.landed, landed...)
}

func (g *game) expect(what string, got, want []string) {
	g.t.Helper()
	if !slices.Equal(got, want) {
		g.t.Fatalf("%s:\n got %q\nwant %q\nafter:\n%s", what, got, want, strings.Join(g.story, "\n"))
	}
}
