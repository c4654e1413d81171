package e2e_test

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

// brief writes a brief for a shell script into the wave's folder, and returns the folder.
func (w world) brief(name, keys, script string) string {
	command := w.File("scripts/"+name+".sh", "#!/bin/sh\n"+script+"\n")
	return filepath.Dir(w.File("wave/"+name+".md", fmt.Sprintf("---\ncommand: [%q]\n%s\n---\nThe goal of %s\n", command, keys, name)))
}

func TestPreflightListsEveryProblemAndMakesNothing(t *testing.T) {
	w := newWorld(t, "api/a.go", "")
	w.brief("a", "owns: api\nafter: c", done)
	w.brief("b", "owns: '**/*.go'\nchek: true", done)
	dir := w.brief("c", "after: a\nspec: missing.md", done)
	for _, verb := range []string{"dispatch", "run"} {
		w.contains(w.JSON(1, verb, dir).Error, "api/a.go", "b.md:4", `"check"`, "cycle", "c.md:4", "missing.md")
	}
	if _, err := os.Stat(w.Home); err == nil || w.Repo.Git("branch", "--list", "wave/*") != "" {
		t.Fatal("a refused wave made something")
	}
	for doc, want := range map[string]string{
		"owns: a\n---\ngoal": "looks like front matter", "+++\ncheck = 'true'\n+++\ngoal": "looks like front matter",
		"---\ncheck: grep \"a #b\" x\n---\ngoal": "starts a comment",
	} {
		w.contains(w.Piping(doc).JSON(1, "dispatch", "-", "--", "true").Error, want)
	}
	w.Piping("A heading\n---\nmodel: of prose").Expect(0, "dispatch", "-", "--dry-run", "--", "true")
	w.plain("go", forever, "--owns=**/*.go")
	w.plain("md", done, "--owns=**/*.md")
	w.contains(w.JSON(1, "dispatch", "--owns=api", "--", "true").Error, `"go"`)
}

func TestADependantWaitsForAcceptedWork(t *testing.T) {
	w := newWorld(t)
	w.brief("first", "check: test -e kept", "echo 1 > kept; echo 1 > doomed; "+done)
	dir := w.brief("second", "after: first\ncheck: test ! -e doomed", "echo 2 >> kept; rm doomed; "+done)
	equal(w, "wave", w.JSON(0, "dispatch", dir).Workers[1].State, "waiting")
	w.gate(0, "released", "--verify")
	equal(w, "started on a claim", states(w.JSON(0, "dispatch", "--ready").Workers), "")
	w.contains(w.Expect(0, "ls").Stdout, "after first (verified)")
	w.contains(w.Expect(0, "accept", "first").Stdout, "next:")
	w.Expect(0, "dispatch", "--ready")
	w.gate(0, "released", "second", "--verify")
	w.contains(w.JSON(1, "land", "second").Error, "first")
	w.Expect(0, "land", "second", "first")
	equal(w, "kept", w.Repo.Read("kept"), "1\n2\n")
	equal(w, "doomed is back", w.Repo.Has("doomed"), false)
}

// reviewed is a worker whose review refuses its first try.
const reviewed = `case $WAVEDECK_WORKER in
*-review) cat file >> $T/seen
	if grep -q careful file; then ` + done + `; else echo 'be CAREFUL' | wavedeck report --status failed --note no --file -; fi;;
*) if grep -q 'be CAREFUL' "$WAVEDECK_BRIEF"; then echo careful > file; else echo hasty > file; fi; ` + done + `;;
esac`

func TestAReviewThatSaysNoSendsTheWorkBack(t *testing.T) {
	t.Run("run", func(t *testing.T) {
		w := newWorld(t)
		doc := w.JSON(0, "run", w.brief("a", "review: true\ncheck: true", reviewed), "--land", "-j1")
		equal(w, "wave", states(doc.Workers), "a:landed a-review:accepted")
		equal(w, "the review saw", w.read("seen"), "hasty\ncareful\n")
		equal(w, "landed", w.Repo.Read("file"), "careful\n")
	})
	t.Run("by hand", func(t *testing.T) {
		w := newWorld(t)
		w.Expect(0, "dispatch", w.brief("a", "review: true\ncheck: true", reviewed))
		w.contains(w.Expect(0, "gate", "--verify").Stdout, "next: wavedeck dispatch --ready")
		w.contains(w.JSON(1, "land", "a").Error, "review")
		w.Expect(0, "dispatch", "--ready")
		w.gate(5, "failed", "a-review")
		w.Expect(1, "land", "a")
		equal(w, "round", w.gate(0, "released", "a-review", "--rework").Target.Round, 2)
		w.Expect(1, "land", "a")
		w.Expect(0, "dispatch", "--ready")
		w.contains(w.Expect(0, "gate", "a-review").Stdout, "next: wavedeck land a\n")
		w.Expect(0, "land", "a")
		equal(w, "the review saw", w.read("seen"), "hasty\ncareful\n")
	})
	t.Run("for ever", func(t *testing.T) {
		w := newWorld(t)
		dir := w.brief("a", "review: true\ncheck: true\nattempts: 2", strings.ReplaceAll(reviewed, "echo careful", "echo hasty"))
		equal(w, "wave", states(w.JSON(5, "run", dir, "--land").Workers), "a:verified a-review:failed")
		equal(w, "the review saw", w.read("seen"), "hasty\nhasty\n")
		w.Expect(0, "stop", "a")
		equal(w, "the review", w.Worker("a-review").State(), ledger.Stopped)
	})
}

func TestNothingUnattendedStartsCriticalWork(t *testing.T) {
	w := newWorld(t, "file", "", ".wavedeck.toml", `critical = ["file"]`)
	dir := w.brief("a", "review: true\ncheck: true\nowns: file", reviewed)
	w.contains(w.JSON(1, "dispatch", dir).Error, "needs-human", "--yes")
	doc := w.JSON(3, "run", dir)
	equal(w, "wave", states(doc.Workers), "a:waiting a-review:waiting")
	equal(w, "weights", doc.Workers[0].Weight+" "+doc.Workers[1].Weight, "needs-human needs-human")
	w.Expect(3, "dispatch", "--ready")
	w.Expect(0, "dispatch", "--ready", "--yes")
	equal(w, "wave", states(w.JSON(3, "run", dir).Workers), "a:verified a-review:waiting")
	w.Expect(0, "run", dir, "--yes", "--land")
}

// twenty writes a wave with dependencies. Each worker logs its start and its end.
func (w world) twenty() (dir string) {
	for i := 1; i <= 20; i++ {
		keys, end := fmt.Sprintf("check: test -e f%02d", i), done
		if i > 4 {
			keys += fmt.Sprintf("\nafter: [w%02d]", i/2)
		}
		if i == 7 {
			end = blocked
		}
		dir = w.brief(fmt.Sprintf("w%02d", i), keys, fmt.Sprintf("echo +$WAVEDECK_WORKER >> $T/log; touch f%02d; sleep 0.1; %s; echo - >> $T/log", i, end))
	}
	return dir
}

func TestRunKeepsToItsSlotsAndSurvivesKills(t *testing.T) {
	w := newWorld(t)
	args, random := []string{"run", w.twenty(), "-j", "3", "--land"}, rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"w01", "w02", "w04", "w06", "w09", "w12", "w17"} {
		running, landed := w.Start(args...), random.IntN(2) == 0
		w.Until(name, "under way", func(k *ledger.Worker) bool { return k.Accepted() || !landed && k.Fork != "" })
		_ = running.Cmd.Process.Kill() // unless it has ended
		running.Wait()
	}
	doc := w.JSON(3, args...)
	for _, k := range doc.Workers {
		want := map[string]string{"w07": "blocked", "w14": "waiting", "w15": "waiting"}[k.Name]
		if want == "" {
			want = "landed"
		}
		equal(w, k.Name, k.State, want)
	}
	atWork, most, started := 0, 0, map[string]bool{}
	for line := range strings.FieldsSeq(w.read("log")) {
		if line == "-" {
			atWork--
			continue
		}
		equal(w, line+" had started before", started[line], false)
		atWork, started[line] = atWork+1, true
		most = max(most, atWork)
	}
	if most > 3 || len(started) != 18 {
		t.Fatalf("%d started, and %d were at work at once", len(started), most)
	}
	equal(w, "commits", w.Repo.Git("rev-list", "--count", "main"), "18")
}

func TestRunReworksWhatFailsOnlyTogether(t *testing.T) {
	w := newWorld(t)
	const script = `if test -e $WAVEDECK_WORKER.x; then mv $WAVEDECK_WORKER.x $WAVEDECK_WORKER.y; else touch $WAVEDECK_WORKER.x; fi; ` + done
	const keys = `check: test "$(ls *.x | wc -l)" -le 1`
	w.brief("a", keys, script)
	w.brief("reader", "kind: reader", "echo 'see README.md:1' | "+done+" --file -")
	w.brief("ops", "kind: ops", done)
	doc := w.JSON(0, "run", w.brief("b", keys, script), "--land")
	w.contains(states(doc.Workers), "a:landed b:landed", "reader:accepted")
	equal(w, "rounds", doc.Workers[0].Round+doc.Workers[1].Round, 3)
}

func TestRunEndsAtASessionBreak(t *testing.T) {
	w := newWorld(t)
	w.brief("a", "kind: ops\nsession-break: true", done)
	dir := w.brief("b", "kind: ops", done)
	equal(w, "first run", states(w.JSON(0, "run", dir).Workers), "a:accepted b:waiting")
	equal(w, "second run", states(w.JSON(0, "run", dir).Workers), "a:accepted b:accepted")
	w.contains(w.JSON(1, "run", w.File("other/a.md", "Something else"), "--", "true").Error, "another brief")
}

func TestASecondRoundIsReviewedAgain(t *testing.T) {
	w := newWorld(t)
	dir := w.brief("a", "review: true\ncheck: true", `case $WAVEDECK_WORKER in *-review) wc -l < file >> $T/seen;; *) echo line >> file;; esac; `+done)
	w.Expect(0, "run", dir, "--land")
	w.Expect(0, "resume", "a", "more")
	w.contains(w.Expect(0, "gate", "a", "--verify").Stdout, "next: wavedeck dispatch --ready")
	w.Expect(1, "land", "a")
	w.Expect(0, "dispatch", "--ready")
	w.gate(0, "released", "a-review")
	w.Expect(0, "land", "a")
	w.Expect(0, "dispatch", "--pane=a", "--review", "--check=true", "--prompt=once more")
	equal(w, "wave", states(w.JSON(0, "run", "--land").Workers), "a:landed a-review:accepted")
	equal(w, "the review saw", strings.Join(strings.Fields(w.read("seen")), " "), "1 2 3")
}

const approving = `case $WAVEDECK_WORKER in *-review) echo look >> $T/looks;; *) test -n "$READER" || touch file;; esac; ` + done

func TestAnApprovalCoversItsSnapshotAndNoMore(t *testing.T) {
	t.Run("the same tree in a new round", func(t *testing.T) {
		w := newWorld(t)
		w.Expect(0, "dispatch", w.brief("a", "review: true\ncheck: true", approving))
		w.gate(0, "released", "a", "--verify")
		w.contains(w.JSON(1, "prune", "a-review", "--discard", "--apply").Error, "reviews")
		w.Expect(0, "dispatch", "--ready")
		w.gate(0, "released", "a-review")
		w.Expect(0, "resume", "a", "anything else?")
		w.contains(w.Expect(0, "gate", "a", "--verify").Stdout, "next: wavedeck land a")
		w.contains(w.Expect(0, "show", "a-review").Stdout, "next: wavedeck land a")
	})
	t.Run("an edit after acceptance", func(t *testing.T) {
		w := newWorld(t)
		a := w.JSON(0, "run", w.brief("a", "review: true\ncheck: true", approving)).Workers[0]
		w.must(os.WriteFile(filepath.Join(a.Worktree, "late"), nil, 0o600))
		w.Expect(1, "land", "a")
		w.contains(w.Expect(0, "run", w.brief("a", "review: true\ncheck: test -e late", approving), "--land").Stderr, "differs")
		equal(w, "looks", w.read("looks"), "look\nlook\n")
	})
	t.Run("a reader's new findings", func(t *testing.T) {
		w := world{newWorld(t).With("READER=1")}
		w.Expect(0, "run", w.brief("a", "review: true\nkind: reader", approving))
		w.Expect(0, "resume", "a", "look again")
		w.Expect(0, "run")
		equal(w, "looks", w.read("looks"), "look\nlook\n")
	})
	t.Run("a further brief, with no check", func(t *testing.T) {
		w := newWorld(t)
		w.Expect(0, "dispatch", w.brief("a", "review: true", approving))
		w.ended("a")
		w.Expect(0, "dispatch", "--pane=a", "--prompt=more")
		w.gate(5, "inconclusive", "a", "--verify")
		w.contains(w.JSON(1, "land", "a", "--unchecked").Error, "review")
		w.Expect(0, "dispatch", "--ready")
		w.contains(w.Expect(0, "gate", "a-review").Stdout, "next: wavedeck land a --unchecked")
		w.Expect(0, "land", "a", "--unchecked")
	})
	t.Run("a new snapshot that is still queued", func(t *testing.T) {
		w := newWorld(t, ".wavedeck.toml", "[weights.needs-claude]\nagent = 'scripted'")
		w.plain("a", "echo more >> file; "+done, "--review", "--check=true")
		w.gate(0, "released", "a", "--verify")
		w.Expect(0, "send", "a-review", "RUN: "+done+"; "+forever)
		w.Expect(0, "dispatch", "--ready")
		w.gate(0, "released", "a-review")
		w.Expect(0, "resume", "a", "more")
		w.gate(0, "released", "a", "--verify")
		w.Expect(0, "dispatch", "--ready")
		w.Expect(1, "send", "a-review", "--cancel")
		w.Expect(1, "land", "a")
	})
}

func TestRunWaitsForSomeoneElsesCheck(t *testing.T) {
	w := newWorld(t)
	began, hasBegun := w.latch("began")
	wait, open := w.latch("end")
	dir := w.brief("a", "review: true\ncheck: if rm $T/slow; then "+began+"; "+wait+"; fi", approving)
	w.Expect(0, "dispatch", dir)
	w.gate(0, "released", "a", "--verify")
	w.File("slow", "")
	w.Start("verify", "a", "--again")
	hasBegun()
	running := w.Command("run", dir)
	progress, err := running.StderrPipe()
	w.must(errors.Join(err, running.Start()))
	_, err = bufio.NewReader(progress).ReadString('\n')
	w.must(err)
	open()
	w.must(running.Wait())
	equal(w, "state", w.Worker("a").State(), ledger.Accepted)
}
