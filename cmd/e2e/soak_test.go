package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/testkit/slow"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

// A soak has each of many agents asked for one report after another, while processes are killed at random.
type soak struct {
	world
	released atomic.Int64
	gates    sync.Map // worker's name → *os.Process
	kills    map[string]int
}

func TestSoak(t *testing.T) {
	slow.Test(t)
	s := &soak{world: newWorld(t), kills: map[string]int{}}
	var names []string
	for i := range sized(3, 4, 50) {
		names = append(names, fmt.Sprint("w", i))
		s.agent(names[i], "RUN: "+done+" --note 0")
		s.idle(names[i])
		s.File(names[i]+".made", "")
	}
	ctx, stopKilling := context.WithCancel(t.Context())
	var coordinators, killer sync.WaitGroup
	killer.Go(func() { s.killAtRandom(ctx, names) })
	for _, name := range names {
		coordinators.Go(func() { s.coordinate(name) })
	}
	coordinators.Wait()
	stopKilling()
	killer.Wait()
	s.Expect(exitOK, append([]string{"stop", "--force"}, names...)...)
	equal(s.world, "processes left", len(s.processes()), 0)
	written := 0
	for _, name := range names {
		written += s.audit(name)
	}
	t.Logf("%d reports released, %d written; killed: %v", s.released.Load(), written, s.kills)
}

// coordinate asks for report N, and checks that the gate gives that one and no other. The agent notes each report
// that it has made.
func (s *soak) coordinate(name string) {
	for n := 1; s.released.Load() < int64(sized(9, 100, 10_000)) && !s.T.Failed(); n++ {
		text := fmt.Sprintf("SAY: message %d.\nRUN: %s --note %[1]d && echo %[1]d >> $T/%[3]s.made", n, done, name)
		sent := s.Run("resume", name, text, "--wait=80s")
		if sent.Code != exitOK && sent.Code != exitMachine { // the agent may be killed as it starts
			s.T.Errorf("%s: resume: %+v", name, sent)
		}
		for {
			gate := s.Start("gate", name, "--json", "--timeout=80s")
			s.gates.Store(name, gate.Cmd.Process)
			result := gate.Wait()
			if result.Code == -1 {
				continue
			}
			var doc clitest.Doc
			_ = json.Unmarshal([]byte(result.Stdout), &doc) // the outcome is then empty
			switch {
			case doc.Outcome == "released" && doc.Report.Note == fmt.Sprint(n):
				s.released.Add(1)
			case doc.Outcome != "worker_gone":
				s.T.Errorf("%s: waiting for report %d: %+v", name, n, result)
			}
			break
		}
	}
}

// killAtRandom kills gates, hosts, agents and dashboards until ctx ends.
func (s *soak) killAtRandom(ctx context.Context, names []string) {
	random := rand.New(rand.NewPCG(7, 11))
	dashboard := s.dashboard()
	defer func() { dashboard() }()
	tries := int64(0)
	for tick := time.Tick(150 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if tries > 2*s.released.Load()+int64(len(names)) {
			continue // on a busy machine, every agent would be killed before it could report
		}
		tries++
		name := names[random.IntN(len(names))]
		launch := s.Worker(name).Launch
		victim := []string{"gate", "gate", "host", "agent"}[random.IntN(4)]
		if random.IntN(20) == 0 {
			victim = "dashboard"
		}
		killed := true
		switch victim {
		case "dashboard":
			dashboard()
			dashboard = s.dashboard()
		case "gate":
			gate, ok := s.gates.Load(name)
			killed = ok && gate.(*os.Process).Kill() == nil
		default:
			p := proc.Process(launch.Host)
			if victim == "agent" {
				p = proc.Process(launch.Agent)
			}
			killed = p.PID > 1 && p.Alive() && syscall.Kill(p.PID, syscall.SIGKILL) == nil
		}
		if killed {
			s.kills[victim]++
		}
	}
}

// dashboard starts one, and returns the function that kills it.
func (s *soak) dashboard() (kill func()) {
	cmd := s.Command()
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 200, Rows: 50})
	if err != nil {
		s.T.Error(err)
		return func() {}
	}
	go func() { _, _ = io.Copy(io.Discard, terminal) }()
	return func() {
		_ = cmd.Process.Kill()
		if err := cmd.Wait(); !strings.Contains(fmt.Sprint(err), "killed") {
			s.T.Errorf("a dashboard ended by itself: %v", err)
		}
		terminal.Close()
	}
}

// audit checks that each report that the agent made is in the round that asked for it, and that no message came twice.
func (s *soak) audit(name string) (made int) {
	k := s.Worker(name)
	var kept []string
	for i, round := range k.Rounds[1:] {
		asked, err := k.Text(round.Message)
		s.must(err)
		for _, report := range k.FinalsOf(i + 2) {
			s.contains(asked, "message "+report.Note+".")
			kept = append(kept, report.Note)
		}
	}
	for note := range strings.FieldsSeq(s.read(name + ".made")) {
		made++
		if !slices.Contains(kept, note) {
			s.T.Errorf("%s: report %s is lost", name, note)
		}
	}
	isReminder := func(message string) bool { return strings.HasPrefix(message, "Reminder") }
	messages := slices.DeleteFunc(s.logged(name, "message"), isReminder)
	slices.Sort(messages)
	equal(s.world, "different messages to "+name, len(slices.Compact(slices.Clone(messages))), len(messages))
	return made
}
