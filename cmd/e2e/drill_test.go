//go:build machines

package e2e_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge/gitea/giteatest"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

// The drill is a night with every feature at once. docs/contributing/testing.md has its method. See .ci/drill.
type drill struct {
	fleet
	team
	random *rand.Rand
	issues []*drillIssue
	logs   string // a folder, which is kept if the drill fails

	run      *exec.Cmd
	runEnded chan struct{}
	later    []delayed
	counts   map[string]int // of all that has happened

	nextKillAt int // the merges that the next kill of the run waits for

	transcripts map[string]heldTranscript  // by path
	verdicts    map[string]*worker.Verdict // by the commit that was published
	lost        []string                   // the branches, claims and records that only the lost state folder knew
}

const drillSettings = `reviewers = ["` + nitpicker + `"]
[defaults]
agent = "scripted"
args = ["--otherwise=RUN: sh turn.sh $PPID"]
check = "sh tests/check.sh"
machine = "any"
[machines.local]
slots = 3
[machines.alpha]
ssh = 'alpha'
slots = 3
[machines.beta]
ssh = 'beta'
slots = 3
[machines.cluster]
kubernetes = 'dev'
namespace = 'work'
image = 'dev'
slots = 1
`

const drillPoll = 3 * time.Second

func TestDrill(t *testing.T) {
	seeds, size := cmp.Or(os.Getenv("DRILL_SEEDS"), "1"), cmp.Or(os.Getenv("DRILL_ISSUES"), "200")
	for seed := range strings.FieldsSeq(seeds) {
		t.Run("seed-"+seed, func(t *testing.T) {
			inRig(t, "both", func() {
				d := newDrill(t, seed, size)
				began := time.Now()
				d.night()
				d.counts["seconds until morning"] = int(time.Since(began).Seconds())
				d.morning()
			}, "DRILL_SEEDS="+seed, "DRILL_ISSUES="+size)
		})
	}
}

func newDrill(t *testing.T, seed, size string) *drill {
	d := &drill{counts: map[string]int{}, transcripts: map[string]heldTranscript{}, verdicts: map[string]*worker.Verdict{}}
	number, seedErr := strconv.ParseUint(seed, 10, 64)
	count, sizeErr := strconv.Atoi(size)
	var err error
	d.logs, err = os.MkdirTemp("", "drill-"+seed+"-")
	if err := cmp.Or(seedErr, sizeErr, err, os.Mkdir("/run/tmp", 0o700)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", "/run/tmp") // the rig's /run is in memory
	t.Logf("The logs are in %s", d.logs)
	d.random = rand.New(rand.NewPCG(number, 1))
	d.issues = dealIssues(d.random, count)

	server := giteatest.Start(t, drillGitea)
	d.fleet = newFleet(t, drillSettings+server.Settings())
	d.world, d.homes = world{d.With(giteatest.TokenEnv + "=" + server.Token)}, os.Getenv("RIG")
	d.do("volumes", fmt.Sprint(len(d.issues)/3))
	d.Repo.Commit("Add the scripts", "turn.sh", drillTurn, "tests/check.sh", drillCheck, mainFile, "good\n")
	d.Repo.Write(".env", "API_KEY="+drillSecret+"\n", "file", privateWords+"\n")
	d.Repo.Git("stash")
	d.openIssues(server.NewRepo(t, d.Repo))
	t.Cleanup(d.report)
	return d
}

// startRun starts the run, with no limit on its time.
func (d *drill) startRun() {
	run := exec.Command(d.Bin, "run", "--issues=agent", "--pr", "--unattended", "--watch", "-j=10", fmt.Sprint("--poll=", drillPoll), "--backoff=3s")
	log, err := os.OpenFile(d.logs+"/run.log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	d.must(err)
	defer log.Close()
	run.Dir, run.Env, run.Stdout, run.Stderr = d.Dir, d.Env, log, log
	d.must(run.Start())
	ended := make(chan struct{})
	d.run, d.runEnded = run, ended
	go func() {
		_ = run.Wait() // its state says how it ended
		close(ended)
	}()
}

func (d *drill) hasRunEnded() bool {
	select {
	case <-d.runEnded:
		return true
	default:
		return false
	}
}

// note puts a line of the drill's own into the run's log.
func (d *drill) note(format string, args ...any) {
	log, err := os.OpenFile(d.logs+"/run.log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	d.must(err)
	defer log.Close()
	fmt.Fprintf(log, "DRILL %s %s\n", time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}

func (d *drill) happened(what string, to ...any) {
	d.counts[what]++
	d.note("%s %v", what, to)
}

// night plays the team and causes the faults, until each issue is merged or says why not.
func (d *drill) night() {
	const patience = 6 * time.Minute
	d.startRun()
	d.whenOpened(len(d.issues)/8, d.breakMain)
	progressAt, faultAt, turn := time.Now(), time.Now(), 0
	for left := len(d.issues); left > 0 || len(d.later) > 0; time.Sleep(time.Second) {
		if d.hasRunEnded() {
			d.T.Errorf("the run has ended by itself: %v", d.run.ProcessState)
			d.startRun()
		}
		d.takeDueSteps()
		if !d.isForgeDown {
			d.playTeam()
		}
		unsettled := slices.DeleteFunc(slices.Clone(d.issues), (*drillIssue).isSettled)
		if len(unsettled) < left {
			progressAt = time.Now()
		}
		if left = len(unsettled); time.Since(progressAt) > patience {
			d.T.Errorf("nothing has moved for %v, with %d steps of the drill to go", patience, len(d.later))
			for _, issue := range unsettled[:min(left, 12)] {
				name := fmt.Sprint("issue-", issue.number)
				d.T.Errorf("%v is stuck, and says %q\n%s%s", issue, issue.status, d.Run("show", name).Stdout, d.Run("read", name).Stdout)
			}
			break
		}
		// The faults keep in step with the work, so that a slow machine does not get more of them.
		if time.Since(faultAt) > 4*time.Second && turn < 2*len(d.faultKinds())+d.counts["merged"] {
			turn++
			d.causeFault()
			faultAt = time.Now()
		}
	}
}

// morning checks the forge, has the team close what is left, and checks that the run then leaves nothing behind.
func (d *drill) morning() {
	d.checkConversations()
	d.holdTranscripts("*")
	for _, issue := range d.issues {
		if issue.merged == "" && issue.kind != staysBlocked {
			d.close(issue.number)
		}
		if issue.merged == "" && issue.pull != 0 {
			d.close(issue.pull)
		}
	}
	d.expectNone("workers", 20*drillPoll+clitest.Patience, func() (names []string) {
		for _, w := range d.JSON(exitOK, "ls").Workers {
			names = append(names, w.Name+":"+w.State)
		}
		return names
	})
	d.expectNone("things that no worker needs", clitest.Patience, func() []string {
		return slices.DeleteFunc(d.belongings(), func(thing string) bool { return slices.Contains(d.lost, thing) })
	})
	d.must(d.run.Process.Signal(syscall.SIGTERM))
	<-d.runEnded
	d.expectNone("processes and pods", clitest.Patience, func() []string {
		left := strings.Fields(d.kubectl("get", "pod", "--output=name"))
		for _, p := range d.processesOf("run", "_host", "_agent", "_link", "_far", "_verify", "_sandboxed") {
			left = append(left, p.line)
		}
		return left
	})
	if claims := d.bare.Git("for-each-ref", "--format=%(contents)", "refs/wavedeck/claims"); claims != "" {
		d.T.Errorf("claims on issues are left: %s", claims)
	}
	if stash, _ := d.Repo.Try("stash", "show", "--patch"); !strings.Contains(stash, privateWords) {
		d.T.Errorf("the user's stash entry is lost: %s", stash)
	}
	d.checkRecords(d.Home, func(worker.Record) bool { return true })
	d.checkPushes()
	d.checkThatAllHappened()
}

// belongings lists the workers' local branches, their claims in the cluster, and their records on the SSH hosts.
func (d *drill) belongings() []string {
	return slices.Concat(
		strings.Fields(d.Repo.Git("branch", "--list", "--format=%(refname)", "wave/*")),
		strings.Fields(d.kubectl("get", "pvc", "--output=name")),
		d.foundOn("alpha", farWorkers+"/*/worker.json"), d.foundOn("beta", farWorkers+"/*/worker.json"))
}

func (d *drill) expectNone(what string, patience time.Duration, list func() []string) {
	d.T.Helper()
	for began := time.Now(); len(list()) > 0; time.Sleep(2 * time.Second) {
		if time.Since(began) > patience {
			d.T.Errorf("%s are left: %q", what, list())
			return
		}
	}
}

// report logs the figures. After a failure it keeps the state folder's records and logs, and Gitea's log.
func (d *drill) report() {
	var lines []string
	for what, count := range d.counts {
		lines = append(lines, fmt.Sprintf("%s: %d", what, count))
	}
	slices.Sort(lines)
	d.T.Logf("Figures for %d issues:\n%s", len(d.issues), strings.Join(lines, "\n"))
	if d.T.Failed() {
		d.keepState(d.Home, "state")
		d.must(os.WriteFile(d.logs+"/gitea.log", []byte(d.tea.Log()), 0o600))
	} else {
		d.must(os.RemoveAll(d.logs))
	}
}

func (d *drill) keepState(home, as string) {
	isKept := func(path string) bool { return slices.Contains([]string{".json", ".log", ".md"}, filepath.Ext(path)) }
	for path, content := range d.readAll(home, isKept) {
		path = filepath.Join(d.logs, as, strings.TrimPrefix(path, home))
		d.must(os.MkdirAll(filepath.Dir(path), 0o700))
		d.must(os.WriteFile(path, []byte(content), 0o600))
	}
}
