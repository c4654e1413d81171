package acp

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/wavedeck/wavedeck/panes/agents"
)

func TestOnlyWholeCommandsAreGranted(t *testing.T) {
	commit := strings.Repeat("a", 40)
	g := agents.Grant{Verbs: []string{`'/my bin/wavedeck' report`, "wavedeck report"}, Checks: []string{"make test", "cd a && rm b"}, Review: true}
	for want, commands := range map[bool][]string{
		true: {
			"make test", " make test 2>&1\n", "cd a && rm b", "make test && wavedeck report --status done",
			`"/my bin/wavedeck" report --note 'a; b $(c)'`, "wavedeck report --file - <<'EOF'\n$(x) `y`\nEOF",
			"git diff " + commit + " " + commit, "# Report.\nwavedeck report --note '#1' \\\n  --status done",
		},
		false: {
			"", "make", "make test-all", "make test x", "make test; rm x", "make test\nrm x", "make test | sh", "make test &", "rm b",
			"make test > x", "A=b make test", "(make test)", "make test &>x", "make test >&x", "make test 'unclosed", "cd / && make test",
			"wavedeck reports", "wavedeck land", "./wavedeck report", "PATH=. wavedeck report", "wavedeck report $(rm x)",
			"wavedeck report \"`rm x`\"", "wavedeck report $SECRET", "wavedeck report <(rm x)", "wavedeck report <<EOF\n$(rm x)\nEOF",
			"git diff " + commit + " " + commit + " --output=x",
			// The parser and a shell disagree on where these end.
			"make test \r#; rm x", "wavedeck report \\\r\nrm x", "wavedeck report # a \\\nrm x",
			"wavedeck report <<EOF\nEO\\\nF\nrm x\nEOF", "wavedeck report <<EOF\n\\\nEOF\nrm x\nEOF", "wavedeck report 'a'#; rm x",
			"wavedeck report \"a\"#; rm x", "wavedeck report \"$\\\n(rm x)\"", "wavedeck report <<'EOF'\na\\\nEOF\nrm x\nEOF",
		},
	} {
		for _, command := range commands {
			if isGrantedCommand(g, command) != want {
				t.Errorf("%q: granted is not %t", command, want)
			}
		}
	}
}

func TestCallsAreGrantedByWhatTheyName(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := errors.Join(os.Symlink("/etc", "out"), os.Symlink("/nowhere", "dangling")); err != nil {
		t.Fatal(err)
	}
	asText := `"status":"pending","content":[{"type":"content","content":{"type":"text","text":"{\"command\":\"make\"}"}}]`
	for members, want := range map[string][2]bool{ // with no mode, and in acceptEdits
		`"kind":"execute","rawInput":{"command":"make"}`:                           {true, true},
		`"kind":"execute","rawInput":{"commands":["make"]}`:                        {true, true},
		`"kind":"execute","title":"make"`:                                          {true, true},
		`"kind":"execute","title":"Bash",` + asText:                                {true, true},
		`"kind":"execute","title":"make","rawInput":{"cmd":"rm"}`:                  {},
		`"kind":"execute","rawInput":{"commands":["make","rm"]}`:                   {},
		`"kind":"execute","rawInput":{"command":"make","commands":["rm"]}`:         {},
		`"kind":"execute","rawInput":{"command":"make","commands":[{"a":1}]}`:      {},
		`"kind":"execute","rawInput":{"command":"rm","Command":"make"}`:            {},
		`"kind":"execute","rawInput":{"command":"make","workdir":"/"}`:             {},
		`"kind":"execute","rawInput":{"command":"make","env":{"A":"b"}}`:           {},
		`"kind":"other","rawInput":{"command":"make"}`:                             {},
		`"kind":"read","locations":[{"path":"a"}]`:                                 {true, true},
		`"kind":"read","locations":[{"path":"/etc/passwd"}]`:                       {},
		`"kind":"edit","locations":[{"path":"` + dir + `/new/a"}]`:                 {false, true},
		`"kind":"edit","rawInput":{"file_path":"report.md"}`:                       {true, true},
		`"kind":"edit","rawInput":{"input":"*** Update File: a\n+x"}`:              {false, true},
		`"kind":"edit","rawInput":{"input":"*** Update File: a\n*** Move to: /b"}`: {},
		`"kind":"edit"`: {},
		`"kind":"edit","locations":[{"path":"a"},{"path":"out/a"}]`: {},
		`"kind":"edit","locations":[{"path":"out/../a"}]`:           {},
		`"kind":"edit","locations":[{"path":"dangling"}]`:           {},
		`"kind":"edit","locations":[{"path":".git"}]`:               {},
	} {
		var update sdk.ToolCallUpdate
		if err := json.Unmarshal([]byte(`{"toolCallId":"1",`+members+`}`), &update); err != nil {
			t.Fatal(err)
		}
		var c call
		c.apply(update)
		for i, edits := range []bool{false, true} {
			if isGranted(agents.Grant{Worktree: dir, ReportFile: "report.md", Checks: []string{"make"}, Edits: edits}, &c) != want[i] {
				t.Errorf("%s, with edits %t: granted is not %t", members, edits, want[i])
			}
		}
	}
}

func TestAnAnswerThatIsAnAPIErrorFailsTheTurn(t *testing.T) {
	for said, fails := range map[string]bool{
		"": true, "Error: 400 too long": true, "API Error: overloaded": true, `{"type":"error","error":{}}`: true,
		"exceeded retry limit, last status: 429": true, "You've hit your usage limit.": true,
		"Finished.": false, "Error handling is in place.": false, "Should the rate limit be 500 a minute?": false,
	} {
		if failure := (&turn{said: said}).failure(sdk.StopReasonEndTurn); (failure != "") != fails {
			t.Errorf("%q gives the failure %q", said, failure)
		}
	}
}

func TestRecapHasOnlyTheLostTurns(t *testing.T) {
	saved := []agents.ACPRecord{{Role: "user", Text: "first\ntask"}, {Role: "assistant", Text: "one"}, {Role: "user", Text: "second"}, {Role: "tool", Text: "ls"}}
	if got := recap(saved, "first task second"); got != "" {
		t.Errorf("with nothing lost: %q", got)
	}
	if got := recap(saved, "first task"); strings.Contains(got, "> one") || !strings.Contains(got, "> second\n\ntool:\n> ls") {
		t.Errorf("with a turn lost: %q", got)
	}
}

func TestALongSilenceCountsOnlyWithNoToolAtWork(t *testing.T) {
	tool, now := &call{}, time.Now()
	silent := &turn{heardAt: now, calls: map[sdk.ToolCallId]*call{"1": tool}}
	if silent.waitsForModel(now.Add(time.Hour)) {
		t.Error("a long command counts")
	}
	tool.hasResult = true
	if silent.waitsForModel(now.Add(time.Minute)) || !silent.waitsForModel(now.Add(time.Hour)) {
		t.Error("after the command, an hour should count and a minute should not")
	}
}

func TestACallWithAUsedIDHasNoneOfTheOldArguments(t *testing.T) {
	c := &client{turn: &turn{calls: map[sdk.ToolCallId]*call{}}, ACP: agents.ACP{Transcript: t.TempDir() + "/transcript"}}
	var last *call
	for _, members := range []string{`"status":"completed","rawInput":{"command":"make"}`, `"status":"pending","title":"rm x"`} {
		var update sdk.ToolCallUpdate
		if err := json.Unmarshal([]byte(`{"toolCallId":"1","kind":"execute",`+members+`}`), &update); err != nil {
			t.Fatal(err)
		}
		last = c.updateCall(update)
	}
	if isGranted(agents.Grant{Checks: []string{"make"}}, last) || last.String() != "rm x" {
		t.Errorf("the second call is taken for %q", last)
	}
}
