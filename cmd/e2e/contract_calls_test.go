package e2e_test

// The calls whose exit codes and JSON are pinned; see contract_test.go. Each waits until its workers are at rest, so
// that no field depends on timing.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestContractOfAWorkerThatLands(t *testing.T) {
	c := newContract(t, "landing.txt", ".gitignore", "*.tmp\n")
	c.call("ls, no workers", "ls")
	c.call("gate, empty", "gate")
	c.call("dispatch, held", "dispatch", "--name=a", "--hold", "--prompt=The goal", "--weight=cheap-ok",
		"--owns=f", "--owns=g", "--check=true", "--check=test -e f", "--", "sleep", "600")
	c.call("gate, ready to start", "gate")
	c.call("dispatch --ready", "dispatch", "--ready")
	c.call("gate, timeout", "gate", "a", "--timeout=1ms")
	c.call("stop, refused", "stop", "a")
	c.call("send, refused", "send", "a", "hello")

	worktree := c.Worker("a").Worktree()
	for _, name := range []string{"f", "ignored.tmp"} {
		c.must(os.WriteFile(filepath.Join(worktree, name), []byte("work\n"), 0o600))
	}
	c.inside("a").call("report, refused", "report", "--status=blocked")
	c.inside("a").call("report", "report", "--status=done", "--note=all", "--pr=7", "--file", c.File("long", "text"))
	c.plain("rival", "echo rival > f; "+done)
	c.ended("rival")
	c.call("gate, released", "gate", "a")
	c.call("gate --all, released", "gate", "--all", "a,rival")
	c.call("ls --changes", "ls", "--changes")
	c.call("diff", "diff", "a")
	c.call("diff --stat", "diff", "a", "--stat")
	c.call("accept, refused", "accept", "a")
	c.call("verify", "verify", "a")
	c.call("gate --verify, released", "gate", "a", "--verify")
	c.call("accept", "accept", "a")
	c.call("land", "land", "a")
	c.call("stop", "stop", "a")
	c.call("prune", "prune")
	c.call("prune --apply", "prune", "--apply")
	c.call("prune --discard", "prune", "rival", "--discard", "--apply")
}

func TestContractOfWorkThatFails(t *testing.T) {
	c := newContract(t, "failures.txt")
	finish := func(name, script string, flags ...string) {
		c.plain(name, script, flags...)
		c.ended(name)
	}
	finish("wrong", "touch f; "+done, "--check=false", "--attempts=1")
	c.call("verify, rejected", "verify", "wrong")
	c.call("gate, rejected", "gate", "wrong", "--verify")
	c.call("land, rejected", "land", "wrong")

	finish("unchecked", "touch g; "+done)
	c.call("gate, inconclusive", "gate", "unchecked", "--verify")
	c.call("accept, inconclusive", "accept", "unchecked")
	c.call("accept --unchecked", "accept", "unchecked", "--unchecked")

	finish("failing", `echo '{' > "$WAVEDECK_REPORTS/bad.json"; wavedeck report --status failed --note why`)
	c.call("gate, failed", "gate", "failing")
	c.call("run, failed", "run")

	finish("gone", "true")
	c.call("gate, worker_gone", "gate", "gone")
	c.must(os.WriteFile(c.Worker("gone").Path("worker.json"), nil, 0o600))
	c.call("show, damaged", "show", "gone")
}

func TestContractOfAnAgent(t *testing.T) {
	c := newContract(t, "agent.txt")
	c.agent("a", "RUN: "+blocked)
	c.saved("a")
	c.call("gate, blocked", "gate", "a")
	c.call("read", "read", "a")
	c.call("read --transcript", "read", "a", "--transcript")
	c.call("inbox bind", "inbox", "bind", "--holder=me")
	c.call("inbox, not the holder", "inbox")
	c.call("handoff", "handoff", "--note=A note")
	c.call("inbox", "inbox", "--holder=me")
	c.call("inbox, timeout", "inbox", "--holder=me", "--wait", "--timeout=1ms")

	wait, open := c.latch("turn")
	c.call("resume", "resume", "a", "RUN: "+wait+"\nASK: May I?", "--wait=80s")
	open()
	c.Await("a", worker.Stalled)
	c.call("gate, stalled", "gate", "a", "--stall=0s")
	c.call("send", "send", "a", "more", "--owns=f", "--owns=g", "--check=true", "--check=false")
	c.call("send --cancel", "send", "a", "--cancel")

	c.agent("quiet", "SAY: nothing")
	c.call("gate, silent", "gate", "quiet")
}

// The scripted agent spends no tokens, so a shell script stands in for pi. It writes pi's session file, and draws
// enough of pi's screen to get a brief.
func TestContractOfTokenUsage(t *testing.T) {
	if _, err := exec.LookPath("perl"); err != nil { // before there is a contract, which would miss its calls
		t.Skip(err)
	}
	c := newContract(t, "usage.txt")
	c.File("session", `{"type":"message","message":{"role":"assistant","content":[{"type":"text","text":"Hello"}],`+
		`"usage":{"input":1,"output":2,"cacheRead":3}}}`+"\n")
	standIn := c.File("stand-in.sh", fakeAgentPrelude+`
while [ "$1" != --session ]; do shift; done
mkdir -p "$(dirname "$2")" && cp "$T/session" "$2"
rule=$(for _ in $(seq "$(stty size | cut -d' ' -f2)"); do printf ─; done)
draw() { printf '\033]0;π\a\033[2J\033[H'; printf '%s\r\n' "$1" '' "$rule" "$2" "$rule" folder model; }
draw; dd bs=1 count=1 > /dev/null 2>&1; draw '' text; paste; draw ' Steering: busy'; `+forever)
	c.Repo.Write(".wavedeck.toml", fmt.Sprintf("[agents.pi]\ncommand = [%q]", standIn))
	c.Expect(exitOK, "dispatch", "--name=a", "--agent=pi", "--prompt=The goal")
	c.Until("a", "saved", func(k *ledger.Worker) bool { return k.Conversation.Transcript != "" })
	c.call("show", "show", "a")
	c.call("read --transcript", "read", "a", "--transcript")
}

func TestContractOfBadCalls(t *testing.T) {
	c := newContract(t, "bad-calls.txt")
	c.call("no terminal")
	c.call("unknown verb", "nope")
	c.call("unknown flag", "ls", "--nope")
	c.call("no repository", "ls", "-C", c.Tmp)
	c.call("report, outside a worker", "report", "--status=done")
	for _, verb := range []string{
		"gate", "resume", "stop", "show", "read", "diff", "attach", "verify", "accept", "land", "prune",
	} {
		c.call(verb+", unknown worker", verb, "nobody")
	}
	c.call("send, unknown worker", "send", "nobody", "hello")
	c.call("dispatch, missing agent", "dispatch", "--prompt=x", "--agent=claude")
	misspelt := c.File("misspelt.md", "---\nchek: true\n---\nThe goal")
	c.call("dispatch, unknown key", "dispatch", misspelt, "--", "true")
	c.call("run, unknown key", "run", misspelt, "--", "true")
	c.Repo.Write(".wavedeck.toml", "strcit = true")
	c.call("dispatch, unknown setting", "dispatch", "--", "true")
	c.call("doctor, unknown setting", "doctor")
}

func TestContractOfSetUpAndPlans(t *testing.T) {
	c := newContract(t, "setup.txt")
	c.call("--version", "--version")
	c.call("--help", "--help")
	c.call("init", "init")
	c.call("doctor", "doctor")
	c.call("run, needs a person", "run", c.brief("a", "kind: ops\nweight: needs-human", done))

	request := c.File("request.yaml", `{objective: Fix it, evidence: [{source_id: bug, text: It fails}],
  constraints: None, roster: [{member: dev, skill: style, runner: codex, capabilities: Go, scope_ceiling: [src]}]}`)
	draft := func(member string) string {
		return c.File("draft.yaml", `{decision: propose, rationale: Why, assignments: [{member: `+member+`, task: Fix,
  input_context: Here, source_ids: [bug], needed_scope: [src], acceptance: [Fixed], verification: make}]}`)
	}
	c.call("plan, proposed", "plan", request, "--draft", draft("dev"), "--write", filepath.Join(c.Tmp, "planned"))
	c.call("plan, held", "plan", request, "--draft", draft("stranger"))
	c.call("plan, needs input", "plan", request, "--draft",
		c.File("question.yaml", "{decision: needs_input, missing_context: [Which file]}"))
}

// The files of testdata/contract/keys use every released key of a brief and of the settings.
func TestContractOfKeys(t *testing.T) {
	c := newContract(t, "keys.txt", "src/a", "", "lib/a", "", "db/a", "")
	keys, err := filepath.Abs("testdata/contract/keys")
	c.must(err)
	c.plain("earlier", done, "--hold")
	c.call("every key of a brief", "dispatch", "--dry-run", keys+"/agent.md", keys+"/command.md")
	c.Repo.Write(".wavedeck.toml", c.read(keys+"/settings.toml"))
	c.call("every key of the settings", "dispatch", "--dry-run", "--yes", "--prompt=The goal")
}

func TestContractOfTheDemo(t *testing.T) {
	onlyExhaustive(t)
	newContract(t, "demo.txt").call("demo", "demo", "--headless")
}
