package agents

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/proc"
)

// The transcripts in testdata are real ones, less their long strings and the records that nothing reads.
func TestTranscriptsAndUsage(t *testing.T) {
	const id = "11111111-1111-4111-8111-111111111111"
	for agent, c := range map[string]struct {
		path    string
		replies int64
	}{
		"claude": {"/.claude/projects/-src-shop/" + id + ".jsonl", 5},
		"codex":  {"/.codex/sessions/2026/12/25/rollout-2026-12-25T20-27-10-" + id + ".jsonl", 4},
		"gemini": {"/.gemini/tmp/shop/chats/session-2026-12-25T20-27-11111111.jsonl", 4},
		"pi":     {"/pi-" + id + ".jsonl", 4},
	} {
		t.Run(agent, func(t *testing.T) {
			home, p := scratchHome(t), builtin(agent)
			search := Search{Conversation: Conversation{ID: id}, Home: Home{Private: home}}
			if _, err := p.Find(search); !errors.Is(err, ErrLost) {
				t.Errorf("before it is saved: %v", err)
			}
			path := write(t, home+c.path,
				string(read(t, "testdata/"+agent+".jsonl"))+`{"type":"user","message":{"usage":{"half writ`)
			found, err := p.Find(search)
			if err != nil || found != (Conversation{ID: id, Path: path}) {
				t.Fatalf("found %+v, %v", found, err)
			}
			entries, err := p.Transcript(found)
			if err != nil || len(entries) < 8 {
				t.Fatalf("read %q, %v", entries, err)
			}
			for i, want := range []Entry{{"user", "Add a greeting — héllo 世界."}, {"tool", "report --status blocked"},
				{"result", "reported"}, {"assistant", "I reported blocked."}} {
				if entries[i].Role != want.Role || !strings.Contains(entries[i].Text, want.Text) {
					t.Errorf("entry %d is %q, want %q", i, entries[i], want)
				}
			}
			if u := p.Usage(found); u == nil || *u != (Usage{Input: 100 * c.replies, Output: 10 * c.replies}) {
				t.Errorf("usage %+v", u)
			}

			os.Remove(path)
			search.Conversation = found
			_, findErr := p.Find(search)
			_, err = p.Transcript(found)
			if !errors.Is(err, ErrLost) || !errors.Is(findErr, ErrLost) || p.Usage(found) != nil {
				t.Errorf("once it is deleted: %v; %v", findErr, err)
			}
		})
	}
}

func TestUsageHasTheCostThatPiRecorded(t *testing.T) {
	priced := strings.ReplaceAll(string(read(t, "testdata/pi.jsonl")), `"total":0}`, `"total":0.25}`)
	if u := pi().Usage(Conversation{Path: write(t, t.TempDir()+"/pi.jsonl", priced)}); u.Cost != 1 {
		t.Errorf("usage %+v", u)
	}
}

func TestAFileWithNoPromptIsNoConversation(t *testing.T) {
	home := scratchHome(t)
	write(t, home+"/.claude/projects/p/12345678.jsonl", `{"type":"mode","mode":"user"}`)
	write(t, home+"/.gemini/tmp/p/chats/session-0-12345678.jsonl",
		`{"id":"a","type":"user","content":[{"text":"<session_context>"}]}`)
	for _, p := range []*Profile{claude(), gemini()} {
		if c, err := p.Find(Search{Conversation: Conversation{ID: "12345678"}}); !errors.Is(err, ErrLost) {
			t.Errorf("%s found %+v, %v", p.Name, c, err)
		}
	}
}

func TestCodexFindsOnlyThisLaunchInThisWorktree(t *testing.T) {
	home, tree, since := scratchHome(t), t.TempDir(), time.Now()
	link := t.TempDir() + "/link"
	if err := os.Symlink(tree, link); err != nil {
		t.Fatal(err)
	}
	rollout := func(id, cwd, source string, after time.Duration) {
		write(t, home+"/.codex/sessions/2026/12/25/rollout-"+id+".jsonl", fmt.Sprintf(
			`{"type":"session_meta","payload":{"id":%q,"cwd":%q,"source":%s,"timestamp":%q}}`, id, cwd, source,
			since.Add(after).Format(time.RFC3339Nano)))
	}
	rollout("1-older", tree, `"cli"`, -time.Second)
	rollout("3-elsewhere", home, `"cli"`, time.Second)
	rollout("4-subagent", tree, `{"subagent":"review"}`, time.Second)
	rollout("5-script", tree, `"exec"`, time.Second)
	search := Search{Worktree: link, Since: since}
	if c, err := codex().Find(search); !errors.Is(err, ErrLost) {
		t.Errorf("found %+v, %v", c, err)
	}
	rollout("2-ours", tree, `"cli"`, time.Second)
	if c, err := codex().Find(search); c.ID != "2-ours" {
		t.Errorf("found %+v, %v", c, err)
	}
}

func TestOpencodeFindsOnlyThisLaunchInThisWorktree(t *testing.T) {
	home, tree := scratchHome(t), t.TempDir()
	write(t, home+"/bin/opencode", fmt.Sprintf(`#!/bin/sh
echo '[{"id":"elsewhere","directory":"/","created":3000},
{"id":"older","directory":%q,"created":1000},
{"id":"ours","directory":%[1]q,"created":2000}]'`, tree))
	var got []string
	for _, s := range []Search{{Since: time.UnixMilli(1500)}, {Since: time.UnixMilli(2500)},
		{Conversation: Conversation{ID: "deleted"}}} {
		s.Worktree = tree
		c, err := opencode().Find(s)
		got = append(got, fmt.Sprintf("%s %v", c.ID, errors.Is(err, ErrLost)))
	}
	if !slices.Equal(got, []string{"ours false", " true", " true"}) {
		t.Errorf("found %q", got)
	}
}

func BenchmarkUsage(b *testing.B) {
	turn := string(read(b, "testdata/claude.jsonl")) + `{"type":"user","message":{"content":"` +
		strings.Repeat("a file ", 10000) + "\"}}\n"
	text := strings.Repeat(turn, 10<<20/len(turn))
	c := Conversation{Path: write(b, b.TempDir()+"/t.jsonl", text)}
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if claude().Usage(c) == nil {
			b.Fatal("no usage")
		}
	}
}

func TestRefreshFollowsAReplacedConversation(t *testing.T) {
	const claudePrompt = `{"type":"user","entrypoint":"cli"}`
	const geminiPrompt = "\n" + `{"id":"a","type":"user","content":"Hello"}`
	rollout := func(id string) string {
		return fmt.Sprintf(`{"type":"session_meta","payload":{"id":%q,"source":"cli","timestamp":%q}}`,
			id, time.Now().Format(time.RFC3339Nano))
	}
	// The files of each agent are the first conversation, its replacement, and one that is not the agent's own.
	for agent, files := range map[string][][2]string{
		"claude": {
			{".claude/projects/p/11111111.jsonl", claudePrompt},
			{".claude/projects/p/next.jsonl", claudePrompt},
			{".claude/projects/p/script.jsonl", `{"type":"user","entrypoint":"sdk-cli"}`},
		},
		"codex": {
			{".codex/sessions/1/1/1/rollout-11111111.jsonl", rollout("11111111")},
			{".codex/sessions/1/1/2/rollout-next.jsonl", rollout("next")},
			{".codex/sessions/1/1/2/rollout-script.jsonl", strings.Replace(rollout("script"), "cli", "exec", 1)},
		},
		"gemini": {
			{".gemini/tmp/p/chats/session-0-11111111.jsonl", `{"sessionId":"11111111","kind":"main"}` + geminiPrompt},
			{".gemini/tmp/p/chats/session-1-22222222.jsonl", `{"sessionId":"22222222","kind":"main"}` + geminiPrompt},
			{".gemini/tmp/p/chats/session-2-33333333.jsonl",
				`{"sessionId":"33333333","kind":"subagent"}` + geminiPrompt},
		},
		"pi": {{"pi-11111111.jsonl", "{}"}, {"2026-12-26T11-00-00-000Z_next.jsonl", "{}"}, {"other.jsonl", "{}"}},
	} {
		t.Run(agent, func(t *testing.T) {
			home, since := scratchHome(t), time.Now().Add(-time.Hour)
			for i, file := range files {
				written := since.Add(time.Duration(i) * time.Minute)
				if err := os.Chtimes(write(t, home+"/"+file[0], file[1]), written, written); err != nil {
					t.Fatal(err)
				}
			}
			search := Search{Conversation: Conversation{ID: "11111111"}, Home: Home{Private: home}, Since: since}
			found, err := builtin(agent).Refresh(search)
			if err != nil || found.Path != home+"/"+files[1][0] {
				t.Fatalf("found %+v, %v", found, err)
			}
			search.ID = found.ID
			if again, err := builtin(agent).Find(search); again != found {
				t.Errorf("its id leads to %+v, %v", again, err)
			}
		})
	}
}

func TestATranscriptIsFoundWhereTheRunningAgentKeepsItsSettings(t *testing.T) {
	home := scratchHome(t)
	path := write(t, home+"/second/projects/p/id.jsonl", `{"type":"user"}`)
	agent := exec.Command("/bin/cat")
	agent.Env = []string{"CLAUDE_CONFIG_DIR=" + home + "/second"}
	if runtime.GOOS != "linux" {
		t.Skip("macOS hides the environment of its own programs")
	}
	if _, err := agent.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = agent.Process.Kill(); _ = agent.Wait() })
	running, err := proc.Identify(agent.Process.Pid)
	if err != nil {
		t.Fatal(err)
	}
	if c, err := claude().Find(Search{Conversation: Conversation{ID: "id"}, Agent: running}); c.Path != path {
		t.Errorf("found %+v, %v", c, err)
	}
}
