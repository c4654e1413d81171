package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge/github/githubtest"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

// The drill is a night with every feature at once. docs/contributing/testing.md has its method. See .ci/drill.
type drill struct {
	fleet
	hub    *githubtest.Server
	random *rand.Rand
	issues int
	runs   map[string]*exec.Cmd // by label
	merged map[int]string       // by issue, the head that was merged
	faults map[string]int
	later  []delayed

	transcripts map[string]heldTranscript // by path
}

// drillLabels gives each label's flags. An issue sets no key, so each kind of work has a label and a run.
var drillLabels = map[string][]string{
	"plain":     {"-j=8", "--sandbox=false"},
	"confined":  {"-j=3", "--sandbox", "--review"},
	"contested": {"-j=2", "--best-of=2", "--sandbox=false"},
}

const drillMachines = `[machines.local]
slots = 4
[machines.alpha]
ssh = 'alpha'
slots = 4
[machines.beta]
ssh = 'beta'
slots = 4
[machines.cluster]
kubernetes = 'dev'
namespace = 'work'
image = 'dev'
slots = 2
`

// drillTurn is what an agent does with any message, so it goes on wherever it was killed. Of each ten issues, one
// fails its check, one fails CI (twice, as the job is run again), one is sent back by its review, and two change the same file.
const drillTurn = `n=${WAVEDECK_WORKER#issue-}; n=${n%%-*}
report() { token=$WAVEDECK_WORKER.$$.$(date +%N); wavedeck report --note "$token" --status "$@" && echo "reported:$token"; exit; }
was_told() { grep -q "$1" "$WAVEDECK_BRIEF"; }
sleep 1
case $WAVEDECK_WORKER in *-review)
	grep -q sloppy work/$n || report done
	echo "Tidy it up." | report failed --file -
	exit
esac
mkdir -p work
[ -s work/$n ] || case $n in
	*3) echo broken ;;
	*4) echo red ;;
	*5) echo sloppy ;;
	*) echo good ;;
esac >work/$n
if was_told 'is broken' || was_told 'is red' || was_told 'Tidy it up'; then echo good >work/$n; fi
case $n in *[12])
	shared=work/shared-$((n / 10))
	echo $n >>$shared
	grep -x '[0-9]*' $shared | sort -u >$shared.new && mv $shared.new $shared
esac
report done
`

const drillCheck = `! grep -r broken work >/dev/null || { echo "The work is broken."; exit 1; }`

func labelOf(issue int) string {
	switch {
	case issue%10 == 5 || issue%20 == 4 || issue%20 == 11:
		return "confined"
	case issue%20 == 7 || issue%40 == 13:
		return "contested"
	}
	return "plain"
}

// drillBody is an issue's text. A tenth of the issues, which follow each other, first meet a usage limit.
func drillBody(issue, issues int) string {
	if issue > issues/2 && issue <= issues*6/10 {
		return "FAIL: usage limit reached\n"
	}
	return "Do it.\n"
}

func TestDrill(t *testing.T) {
	inRig(t, "both", func() {
		d := newDrill(t, sized(20, 40, 200))
		began := time.Now()
		d.night()
		t.Logf("%d issues were merged in %.0f s, with %d calls to GitHub. Faults: %v",
			d.issues, time.Since(began).Seconds(), d.hub.Requests(""), d.faults)
		d.morning()
	})
}

func newDrill(t *testing.T, issues int) *drill {
	f := newFleet(t, drillMachines)
	f.homes = os.Getenv("RIG")
	f.Repo.Commit("Add the scripts", "turn.sh", drillTurn, "check.sh", drillCheck, "work/0", "good\n")
	f.do("volumes", fmt.Sprint(issues/2))
	github := f.onGitHub()
	f.world = github.world
	d := &drill{
		fleet: f, hub: github.hub, random: rand.New(rand.NewPCG(1, 1)), issues: issues,
		runs: map[string]*exec.Cmd{}, merged: map[int]string{}, faults: map[string]int{}, transcripts: map[string]heldTranscript{},
	}
	for n := 1; n <= issues; n++ {
		d.hub.Issue(githubtest.Writer, fmt.Sprint("Do job ", n), drillBody(n, issues), labelOf(n))
	}
	d.hub.SetCI(func(commit string) (conclusion, log string) {
		if found, err := d.hub.Bare.Try("grep", "broken", commit, "--", "work"); err == nil {
			t.Errorf("work that fails its check was pushed: %s", found)
		}
		if _, err := d.hub.Bare.Try("grep", "red", commit, "--", "work"); err == nil {
			return "failure", "The work is red.\n"
		}
		return "success", ""
	})
	return d
}

// startRun starts a label's run, with no limit on its time.
func (d *drill) startRun(label string) {
	run := exec.Command(d.Bin, append([]string{
		"run", "--issues", label, "--pr", "--unattended", "--watch", "--machine=any", "--agent=scripted", "--args=--otherwise='RUN: sh turn.sh'",
		"--check=sh check.sh", "--attempts=10", "--poll=5s", "--backoff=3s",
	}, drillLabels[label]...)...)
	log, err := os.OpenFile(d.Tmp+"/"+label+".log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	d.must(err)
	defer log.Close()
	run.Dir, run.Env, run.Stdout, run.Stderr = d.Dir, d.Env, log, log
	d.must(run.Start())
	d.runs[label] = run
}

// night causes a fault every few seconds, and merges each green pull request, until there is one for every issue.
func (d *drill) night() {
	const betweenFaults, patience = 4 * time.Second, 3 * time.Minute
	for label := range drillLabels {
		d.startRun(label)
	}
	progressAt, faultAt, turn := time.Now(), time.Now(), 0
	for len(d.merged) < d.issues {
		if d.mergeGreen() {
			progressAt = time.Now()
		} else {
			time.Sleep(time.Second)
		}
		d.endFaults(time.Now())
		if time.Since(progressAt) > patience {
			d.giveUp(fmt.Sprint("only ", len(d.merged), " pull requests were merged"))
		}
		// The last issues would otherwise get every fault, and run out of attempts.
		if time.Since(faultAt) > betweenFaults && len(d.merged) < d.issues*9/10 {
			turn++
			d.causeFault(turn)
			faultAt = time.Now()
		}
	}
	d.endFaults(time.Now().Add(time.Hour))
	if len(d.faults) < len(d.faultKinds()) && d.issues >= 200 {
		d.T.Errorf("some kinds of fault never happened: %v", d.faults)
	}
}

// mergeGreen is the team merging one pull request, and GitHub closing its issue.
func (d *drill) mergeGreen() (merged bool) {
	number, head := d.hub.OldestGreen()
	if number == 0 {
		return false
	}
	var issue int
	_, err := fmt.Sscanf(d.hub.Pulls()[number-d.issues-1].Title, "Do job %d", &issue)
	d.must(err)
	if d.merged[issue] != "" {
		d.giveUp(fmt.Sprint("issue ", issue, " has a second pull request"))
	}
	d.holdTranscripts(fmt.Sprint("-issue-", issue, "-")) // the merge lets the run prune its workers
	d.hub.Merge(number, []string{"squash", "merge"}[issue%2])
	d.hub.Close(issue)
	d.merged[issue] = head
	return true
}

// giveUp fails the drill, with what is needed to see why.
func (d *drill) giveUp(why string) {
	d.T.Helper()
	for label := range drillLabels {
		log := d.read(label + ".log")
		d.T.Logf("the run for %s:\n%s", label, log[max(0, len(log)-6000):])
	}
	for _, w := range d.JSON(exitOK, "ls").Workers {
		if w.State != "waiting" {
			d.T.Log(d.Run("show", w.Name).Stdout, d.Run("read", w.Name).Stdout)
		}
	}
	d.T.Fatalf("%s; faults: %v\n%s", why, d.faults, d.Run("ls").Stdout)
}

// morning ends the runs once they have pruned every worker, and checks the records and that nothing is left.
func (d *drill) morning() {
	for began := time.Now(); len(d.JSON(exitOK, "ls").Workers) > 0; time.Sleep(time.Second) {
		if time.Since(began) > clitest.Patience {
			d.giveUp("the runs have not pruned every worker")
		}
	}
	d.awaitObjects("")
	d.eventually("the SSH hosts to have no worker", func() bool {
		isRecord := func(path string) bool { return strings.HasSuffix(path, "/worker.json") }
		return len(d.readAll(d.homes+"/alpha", isRecord))+len(d.readAll(d.homes+"/beta", isRecord)) == 0
	})
	for _, run := range d.runs {
		d.must(run.Process.Signal(syscall.SIGTERM))
		_ = run.Wait() // a run with --watch ends only by a signal
	}
	equal(d.world, "pull requests", len(d.hub.Pulls()), d.issues)
	equal(d.world, "a failed job was run again", d.hub.Requests("rerun-failed-jobs") > 0, true)
	d.checkRecords()

	d.eventually("every process to end", func() bool { return len(d.pidsOf("_host", "_agent", "_link", "_far", "_verify", "_sandboxed")) == 0 })
	equal(d.world, "branches", d.Repo.Git("branch", "--list", "wave/*"), "")
	equal(d.world, "claims on issues", d.hub.Bare.Git("for-each-ref", "--format=%(contents)", "refs/wavedeck/claims"), "")
}
