package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/testkit/slow"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

// oldFolder unpacks the fixture of format 2, and adds one of each file that the fixture lacks. It returns the ledger's folder.
func oldFolder(w world) string {
	w.unpack("testdata/state-2.tar.gz")
	dir := w.Ledger().Dir()
	write := func(name, path, content string) {
		w.must(os.WriteFile(w.Worker(name).Path(path), []byte(content), 0o600))
	}
	edit := func(name string, change func(*ledger.Worker)) {
		k := w.Worker(name)
		change(k)
		record, err := json.Marshal(k.Record)
		w.must(err)
		write(name, "worker.json", string(record))
	}
	const goal = "- [x] One\n- [ ] Two"
	w.must(w.Worker("pruned").SaveGoal(goal))
	write("pruned", "message-1.md", "The goal\n\n"+text.Fence(`Spec "a b.md"`, "text"))
	edit("pruned", func(k *ledger.Worker) {
		k.Spec.Digest, k.Spec.GoalDigest, k.Current().Landed = worker.DigestOf(goal), worker.DigestOf(goal), nil
		k.Current().Accepted = &worker.Acceptance{By: "me"}
	})
	edit("rejected", func(k *ledger.Worker) {
		k.Verdict().Steps = []worker.VerdictStep{{Name: worker.StepMerge, Result: worker.Fail, Detail: "conflicts with main in f"}}
	})
	write("rejected", "remote.json", `{"told":["a"],"telling":{"message":1,"text":"The goal of rejected","keys":["b"]}}`)
	edit("waiting", func(k *ledger.Worker) {
		k.Spec.Source, k.Spec.Weight, k.StoppedAt = "https://github.com/o/r/issues/1", worker.WeightNeedsHuman, k.CreatedAt
	})
	write("waiting", "issue-withdrawn", "")
	edit("verified", func(k *ledger.Worker) { k.Spec.Sandbox = false })
	write("verified-review", "refusal.json", `{"state":"waiting","round":1,"message":"no agent"}`)
	write("queued", "message-2.effects.json", fmt.Sprintf(`{"queued_at":%q,"said":"words","ids":"x\ny\n"}`,
		w.Worker("queued").Queue[0].QueuedAt.Format(time.RFC3339Nano)))
	write("blocked", "worker.json", "{")
	w.must(os.RemoveAll(filepath.Join(dir, "pruned")))
	return dir
}

func (w world) isMigrated() {
	w.T.Helper()
	l := w.Ledger()
	w.must(l.CheckFormat())
	found, err := l.ListPruned(worker.GoalKey("- [ ] One - [ ] Two"))
	if err != nil || len(found) != 1 {
		w.T.Fatalf("the index gives %v, %v", found, err)
	}
	equal(w, "the pruned worker's inputs, and whether it is done", fmt.Sprint(found[0].Spec.Inputs, found[0].DidItsBrief()), "[a b.md] true")
	since, err := l.ListSince(found[0].PrunedAt.Add(time.Second))
	w.must(err)
	equal(w, "it is read after its prune", slices.Contains(ledger.Names(since), "pruned"), false)
	rejected, issue := w.Worker("rejected"), w.Worker("waiting")
	equal(w, "the conflict and what was told", fmt.Sprint(rejected.Verdict().Conflicts(), rejected.Told), "true [a b]")
	equal(w, "the issue", fmt.Sprintln(issue.StopReason, issue.Spec.ForOutsider, issue.Spec.IssueURL), "issue-withdrawn true "+issue.Spec.Source+"\n")
	equal(w, "sandboxed", w.Worker("verified").Spec.Sandbox, true)
	equal(w, "the failure", w.Worker("verified-review").Failure().Message, "no agent")
	queued := w.Worker("queued")
	equal(w, "the effects", fmt.Sprint(queued.Queue[0].Effects.Said, queued.HasMessage("y")), "wordstrue")
	equal(w, "the damaged record", w.read(w.Worker("blocked").Path("worker.json")), "{")
}

func TestCrashInMigration(t *testing.T) {
	slow.Test(t)
	w := newWorld(t)
	dir := oldFolder(w)
	copyFolder := func(from, to string) {
		w.must(os.RemoveAll(to))
		w.must(exec.Command("cp", "-Rp", from, to).Run())
	}
	copyFolder(dir, dir+".old")
	w.must(os.Rename(dir+".old", w.Tmp+"/old"))
	crashing := w.With("WAVEDECK_CRASH=" + w.Tmp + "/crash")
	step := 1
	for ; ; step++ {
		copyFolder(w.Tmp+"/old", dir)
		w.File("crash/steps", "")
		w.File("crash/at", fmt.Sprint(step))
		wasKilled := crashing.Run("ls").Code != exitOK
		w.Expect(exitOK, "ls")
		w.isMigrated()
		if !wasKilled {
			break
		}
	}
	if step < 10 {
		t.Errorf("the migration took only %d steps", step)
	}
}

func TestMigrationsAtOnceAllSucceed(t *testing.T) {
	w := newWorld(t)
	oldFolder(w)
	for _, ls := range []*clitest.Running{w.Start("ls"), w.Start("ls", "--all-repos"), w.Start("show", "landed")} {
		w.contains(ls.Expect(exitOK).Stdout, "landed")
	}
	w.isMigrated()
}

func TestAnOlderFolderThatCannotBeWrittenIsRead(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root can write everywhere")
	}
	w := newWorld(t)
	dir := oldFolder(w)
	w.must(exec.Command("chmod", "-R", "a-w", dir).Run())
	t.Cleanup(func() { w.must(exec.Command("chmod", "-R", "u+w", dir).Run()) })
	w.contains(w.Expect(exitOK, "ls").Stdout, "landed", "rejected")
	equal(w, "the format", w.read(dir+"/format"), "2\n")
}

// endOlder runs the command that a refused migration prints.
func (w world) endOlder(refusal string) {
	w.T.Helper()
	_, command, _ := strings.Cut(refusal, `its processes with "`)
	command, _, _ = strings.Cut(command, `"`)
	words, err := shellquote.Split(command)
	w.must(err)
	w.Using(words[0]).Expect(exitOK, words[1:]...)
}

func TestMigrationWaitsForTheOlderReleasesProcesses(t *testing.T) {
	for _, path := range []string{"workers/8-queued/host.lock", "workers/8-queued/verify.lock", "links/box/link.lock", "runs/a.log"} {
		t.Run(filepath.Base(path), func(t *testing.T) {
			w := newWorld(t)
			dir := oldFolder(w)
			path := filepath.Join(dir, path)
			w.must(os.MkdirAll(filepath.Dir(path), 0o700))
			open := func(flag int) *exec.Cmd {
				file, err := os.OpenFile(path, flag|os.O_CREATE, 0o600)
				w.must(err)
				defer file.Close()
				if flag == os.O_RDWR && filepath.Ext(path) == ".lock" {
					w.must(syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
				}
				sleep := exec.Command("sleep", "600")
				sleep.ExtraFiles, sleep.Env = []*os.File{file}, w.Env
				w.must(sleep.Start())
				return sleep
			}
			older, reader := open(os.O_RDWR), open(os.O_RDONLY)
			files := func() string { return fmt.Sprint(w.readAll(dir, func(string) bool { return true })) }
			before := files()
			refusal := w.Expect(exitMachine, "ls").Stderr
			w.contains(w.Expect(exitOK, "ls", "--all-repos").Stderr, "older wavedeck")
			w.contains(w.Run("doctor").Stdout, "older format")
			equal(w, "the folder is as it was", files() == before, true)
			w.As("queued").Expect(exitOK, "report", "--status=done")
			w.As("queued").Expect(exitPerson, "_migrate", dir)

			w.endOlder(refusal)
			w.contains(fmt.Sprint(older.Wait()), "terminated")
			w.must(reader.Process.Kill())
			w.contains(fmt.Sprint(reader.Wait()), "killed")
			w.isMigrated()
		})
	}
}

func TestTheReleasesWorkersResumeAfterTheMigration(t *testing.T) {
	onlyExhaustive(t)
	withFleet(t, "", func(f fleet) {
		// A colleague's commands, which the release ran without asking.
		f.Repo.Write(".wavedeck.toml", `on-event = 'touch "$T/announced"'`)
		f.Repo.Git("add", ".")
		f.Repo.Git("commit", "-qm", "Settings", "--author=Colleague <colleague@example.invalid>")
		old := fleet{f.usingRelease(), f.homes}
		old.agentOn("here", "local", asks("touch here"), "--check=true")
		old.agentOn("far", "alpha", asks("touch far"), "--check=true")
		old.gate(exitPerson, "blocked", "here")
		old.gate(exitPerson, "blocked", "far")
		run := old.Start("run", "--watch")
		f.eventually("the run has begun", func() bool { return len(f.Ledger().ProcessFiles().RunLogs) > 0 })

		refusal := f.Expect(exitMachine, "ls").Stderr
		f.contains(refusal, "far on alpha", "a run", "here/host.lock", "link.lock")
		old.Expect(exitOK, "ls")
		f.endOlder(refusal)
		run.Wait()
		f.contains(old.Expect(exitMachine, "ls").Stderr, "upgrade wavedeck")
		equal(f.world, "the machine's format", f.read(f.foundOn("alpha", ".wavedeck/state/*/format")[0]), "3\n")
		for _, name := range []string{"here", "far"} {
			equal(f.world, name+" is live", f.show(name).Live, false)
			f.contains(f.Worker(name).Spec.Kept.OnEvent, "announced")
			f.Expect(exitOK, "resume", name, "RUN: touch "+name+"; "+done)
			f.gate(exitOK, "released", name, "--verify")
			equal(f.world, "briefs", f.timesTold(name, "the goal of "+name), 1)
			f.Expect(exitOK, "land", name)
		}
	})
}
