package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wavedeck/wavedeck/cmd/api"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/testkit/slow"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

// An mcpClient is connected to one "wavedeck mcp".
type mcpClient struct {
	world
	session *sdk.ClientSession
}

func (w world) mcp(flags ...string) mcpClient {
	w.T.Helper()
	transport := &sdk.CommandTransport{Command: w.Command(append([]string{"mcp"}, flags...)...)}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(context.Background(), transport, nil)
	w.must(err)
	w.T.Cleanup(func() { session.Close() })
	return mcpClient{w, session}
}

type toolResult struct {
	text, document string
	isError        bool
}

func (c mcpClient) call(tool, arguments string) toolResult {
	c.T.Helper()
	result, err := c.session.CallTool(context.Background(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	c.must(err)
	document, err := json.Marshal(result.StructuredContent)
	c.must(err)
	return toolResult{result.Content[0].(*sdk.TextContent).Text, string(document), result.IsError}
}

// comparable sorts a document's keys, and masks what differs between two worlds: times, paths, ids and durations.
func (w world) comparable(document string) string {
	var value map[string]any
	w.must(json.Unmarshal([]byte(document), &value))
	delete(value, "notices") // a command prints these as text
	delete(value, "next_step")
	sorted, err := json.MarshalIndent(value, "", " ")
	w.must(err)
	masked := strings.NewReplacer(w.Home, "HOME", w.Repo.Dir, "REPO", w.Tmp, "TMP", w.Ledger().Key, "KEY").Replace(string(sorted))
	return regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+[\w:+-]*|\b[0-9a-f]{12,64}\b|(pid|seconds|at_work)": [\d.]+|\b\d+m?s\b`).ReplaceAllString(masked, "_")
}

func TestEachToolGivesTheDocumentOfItsCommand(t *testing.T) {
	slow.Test(t)
	viaCLI := newWorld(t)
	viaMCP := world{clitest.New(t)}
	client := viaMCP.mcp("--allow-unsafe")
	for _, w := range []world{viaCLI, viaMCP} {
		w.File("a.md", "---\nagent: scripted\ncheck: test -e new\n---\nAsk.\nRUN: "+blocked)
		w.File("request.yaml", "{objective: Fix, roster: [{member: dev, scope_ceiling: [src]}]}")
		w.File("draft.yaml", "{decision: propose, assignments: [{member: dev, task: Fix, acceptance: [Fixed]}]}")
	}
	const work = "RUN: touch new; " + done
	atRest := func(name string) func(world) { return func(w world) { w.idle(name); w.saved(name) } }
	called := map[string]bool{}
	for _, step := range []struct {
		command, arguments string // the words of the command are split at "|"
		then               func(world)
	}{
		{"init", `{}`, nil},
		{"plan|$T/request.yaml|--draft|$T/draft.yaml", `{"request": "$T/request.yaml", "draft": "$T/draft.yaml"}`, nil},
		{"dispatch|$T/a.md|--hold|--attempts=2|--owns=new", `{"files": ["$T/a.md"], "hold": true, "attempts": 2, "owns": "new"}`, nil},
		{"send|a|" + work + "|--id=1", `{"name": "a", "text": "` + work + `", "id": "1"}`, func(w world) {
			w.Expect(exitOK, "send", "a", "--cancel")
			w.Expect(exitOK, "dispatch", "--ready")
			atRest("a")(w)
		}},
		{"gate|--any|a|--timeout=100s", `{"any": true, "names": ["a"]}`, nil},
		{"resume|a,nobody", `{"names": ["a", "nobody"]}`, func(w world) { w.Expect(exitOK, "resume", "a", work); atRest("a")(w) }},
		{"report|--status=done", `{"status": "done"}`, nil},
		{"inbox bind|--holder=me", `{"holder": "me"}`, nil},
		{"inbox|--holder=me", `{"holder": "me"}`, nil},
		{"inbox|--holder=me", `{"holder": "me"}`, nil},
		{"handoff|--note=Hello", `{"note": "Hello"}`, nil},
		{"ls|--changes", `{"changes": true}`, nil},
		{"show|1", `{"name": 1}`, nil},
		{"diff|a", `{"name": "a"}`, nil},
		{"read|a|--transcript", `{"name": "a", "transcript": true}`, nil},
		{"path|a", `{"name": "a"}`, nil},
		{"doctor", `{}`, nil},
		{"verify|a|--check=false", `{"name": "a", "check": ["false"]}`, nil},
		{"verify|a", `{"name": "a"}`, nil},
		{"accept|a", `{"name": "a"}`, nil},
		{"land|a|-m|Add new", `{"name": "a", "message": "Add new"}`, nil},
		{"sync", `{}`, nil},
		{"summary", `{}`, nil},
		{"stop|a", `{"names": "a"}`, nil},
		{"dispatch|--prompt=Unchecked|--agent=scripted|--dry-run", `{"prompt": "Unchecked", "agent": "scripted", "dry-run": true}`, nil},
		{"prune|--apply", `{"apply": true}`, nil},
	} {
		words := strings.Split(strings.ReplaceAll(step.command, "$T", viaCLI.Tmp), "|")
		called[words[0]] = true
		byCommand := viaCLI.Run(slices.Concat([]string{"--json"}, strings.Fields(words[0]), words[1:])...)
		byTool := client.call(strings.ReplaceAll(words[0], " ", "_"), strings.ReplaceAll(step.arguments, "$T", viaMCP.Tmp))
		equal(viaCLI, step.command, viaMCP.comparable(byTool.document), viaCLI.comparable(byCommand.Stdout))
		equal(viaCLI, step.command+" is an error", byTool.isError, byCommand.Code == exitUsage || byCommand.Code == exitMachine)
		for _, said := range regexp.MustCompile(`(?m)^(?:warning|next|decide): (.*)`).FindAllStringSubmatch(byTool.text, -1) {
			encoded, err := json.Marshal(said[1])
			viaMCP.must(err)
			viaMCP.contains(byTool.document, string(encoded[1:len(encoded)-1]))
		}
		if step.then != nil {
			step.then(viaCLI)
			step.then(viaMCP)
		}
	}
	equal(viaMCP, "the landed commit", viaMCP.Repo.Git("log", "-1", "--format=%s"), "Add new")

	listed, err := client.session.ListTools(context.Background(), nil)
	viaMCP.must(err)
	for _, verb := range api.Verbs {
		at := slices.IndexFunc(listed.Tools, func(tool *sdk.Tool) bool { return tool.Name == strings.ReplaceAll(verb.Name, " ", "_") })
		isOffered := !slices.Contains([]string{"run", "attach", "exec", "dev", "trust"}, verb.Name)
		equal(viaMCP, verb.Name+" is offered and compared", fmt.Sprint(at >= 0, called[verb.Name]), fmt.Sprint(isOffered, isOffered))
		if verb.Name == "ls" || verb.Name == "prune" {
			marks := listed.Tools[at].Annotations
			equal(viaMCP, "the marks of "+verb.Name, fmt.Sprint(marks.ReadOnlyHint, !*marks.DestructiveHint), fmt.Sprint(verb.Name == "ls", verb.Name == "ls"))
		}
	}
}

func TestTheServerRefusesWhatWouldLeaveAnAgentsSandbox(t *testing.T) {
	w := newWorld(t)
	w.File("bin/claude", "#!/bin/sh\n"+forever)
	w.Repo.Write(".wavedeck.toml", fmt.Sprintf("agents.claude.command = [%q]\nweights.cheap-ok.command = ['true']", w.Tmp+"/bin/claude"))
	unsafe := []string{
		`"command": ["sh", "-c", "true"]`, `"command": "sh -c true"`, `"prompt": "Work", "agent": "scripted", "args": ["--log=x"]`,
		`"prompt": "Work", "agent": "claude", "permission_mode": "bypassPermissions"`,
		`"prompt": "Work", "agent": "scripted", "permission-mode": "bypassPermissions"`,
		fmt.Sprintf(`"files": [%q]`, w.Repo.Path("a.md")),
	}
	w.Repo.Write("a.md", "---\ncommand: [touch, x]\n---\nWork")
	w.plain("boss", forever, "--role=controller") // any other client's workers have a sandbox
	restricted, allowed := world{w.As("boss")}.mcp(), w.mcp("--allow-unsafe")
	for _, arguments := range unsafe {
		arguments = `{"dry-run": true, ` + arguments + "}"
		refusal := restricted.call("dispatch", arguments)
		w.contains(refusal.text, "--allow-unsafe")
		equal(w, arguments, fmt.Sprint(refusal.isError, allowed.call("dispatch", arguments).isError), "true false")
	}
	equal(w, "a command of the settings", restricted.call("dispatch", `{"prompt": "Work", "weight": "cheap-ok", "dry-run": true}`).isError, false)
	w.Expect(exitOK, "dispatch", "--name=a", "--agent=claude", "--prompt=Work", "--hold")
	w.contains(w.mcp().call("resume", `{"name": "a", "permission-mode": "bypassPermissions"}`).text, "--allow-unsafe")

	w.plain("worker", forever)
	w.contains(world{w.As("worker")}.mcp().call("stop", `{"names": ["a"]}`).text, "not its own worker")
}

func TestBadArgumentsOfAToolNameTheirCause(t *testing.T) {
	c := newWorld(t).mcp()
	for _, bad := range []struct{ tool, arguments, want string }{
		{"show", `{}`, `"name" is missing`},
		{"gate", `{"timeuot": "1s"}`, `did you mean "timeout"`},
		{"gate", `{"timeout": 30}`, "write 90s"},
		{"gate", `{"any": true, "all": true}`, "only one of any and all"},
		{"send", `{"name": "a", "text": {"a": 1}}`, "text: takes plain values"},
		{"land", `{"name": "a", "edit": true}`, `unknown argument "edit"`},
		{"dispatch", `{"files": ["-"]}`, "no standard input"},
	} {
		result := c.call(bad.tool, bad.arguments)
		c.contains(result.text, bad.want)
		equal(c.world, bad.arguments+" is an error", result.isError, true)
	}
}

func TestACancelledCallOnlyStopsWaiting(t *testing.T) {
	w := newWorld(t)
	wait, open := w.latch("check")
	w.plain("a", "touch new; "+done, "--check", wait)
	w.plain("busy", forever)
	w.ended("a")
	c := w.mcp()
	cancelOnceChecking := func(tool, arguments string) {
		ctx, cancel := context.WithCancel(context.Background())
		ended := make(chan error)
		go func() {
			_, err := c.session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
			ended <- err
		}()
		w.Until("a", "checking", func(k *ledger.Worker) bool { return k.Checking })
		cancel()
		equal(w, "the call's end", <-ended, context.Canceled)
	}
	cancelOnceChecking("land", `{"names": ["a"]}`)
	cancelOnceChecking("gate", `{"names": ["busy"]}`)
	open()
	w.Await("a", worker.Landed)
	equal(w, "the other worker", w.Worker("busy").State(), worker.Working)
	w.contains(c.call("gate", `{"names": ["busy"], "timeout": "1ms", "stall": ""}`).text, "next: wavedeck gate --any busy --timeout 1ms\n")
}

func TestAnMCPClientNamesOnlyFilesInTheCheckout(t *testing.T) {
	w := newWorld(t, "in.md", "Work")
	notes := w.File("private/notes.txt", "Mine")
	link := w.Repo.Path("link")
	w.must(os.Symlink(filepath.Dir(notes), link))
	w.plain("boss", forever, "--role=controller")
	w.Expect(exitOK, "dispatch", "--name=held", "--agent=scripted", "--prompt=Work", "--hold")
	c := world{w.As("boss")}.mcp()
	for _, path := range []string{notes, filepath.Dir(notes), link + "/notes.txt", link + "/../private/notes.txt", w.Repo.Path(".git/config")} {
		for _, call := range [][2]string{
			{"dispatch", `"dry-run": true, "files": [%q]`}, {"dispatch", `"resume": true, "name": "held", "files": [%q]`},
			{"plan", `"draft": "in.md", "request": %q`}, {"plan", `"draft": "in.md", "request": "in.md", "write": %q`},
			{"report", `"status": "done", "file": %q`},
		} {
			w.contains(c.call(call[0], "{"+fmt.Sprintf(call[1], path)+"}").text, "only files in the checkout")
		}
	}
	w.Repo.Write(".wavedeck.toml", "defaults.agent = 'scripted'")
	w.Expect(exitOK, "trust", "--yes")
	inside := c.call("dispatch", `{"dry-run": true, "files": ["in.md"]}`)
	equal(w, inside.text, inside.isError, false)

	w.Repo.Write("request.yaml", `{objective: Fix it, roster: [{member: dev, runner: codex, scope_ceiling: [src]}]}`)
	w.Repo.Write("draft.yaml", `{decision: propose, assignments: [{member: dev, task: Fix the cart, acceptance: [Fixed], needed_scope: [src], verification: "true"}]}`)
	planned := c.call("plan", fmt.Sprintf(`{"request": %q, "draft": %q, "write": %q}`,
		w.Repo.Path("request.yaml"), w.Repo.Path("draft.yaml"), w.Repo.Path("new/briefs")))
	equal(w, planned.text, planned.isError, false)
	w.contains(w.read(w.Repo.Path("new/briefs/dev.md")), "Fix the cart")

	// This link is found only after the folder has been checked, as is one that the client swaps in.
	w.Repo.Write("wave/a.md", "Work")
	w.must(os.Symlink(notes, w.Repo.Path("wave/b.md")))
	w.contains(c.call("dispatch", fmt.Sprintf(`{"dry-run": true, "files": [%q]}`, w.Repo.Path("wave"))).text, "only files in the checkout")
}
