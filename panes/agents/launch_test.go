package agents

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/settings"
)

// scratchHome keeps a test away from the real home and from installed agents.
func scratchHome(t *testing.T) string {
	home := filepath.Join(t.TempDir(), "h[o]me")
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "OPENCODE_PERMISSION"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", filepath.Join(home, "bin"))
	return home
}

func write(t testing.TB, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
		t.Fatal(err)
	}
	return path
}

func command(t *testing.T, p *Profile, l Launch) string {
	t.Helper()
	if l.Worktree == "" {
		l.Worktree = t.TempDir()
	}
	argv, env, err := p.Command(l)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(slices.Concat(env, argv), "|")
}

func TestLookup(t *testing.T) {
	home := scratchHome(t)
	if _, err := Lookup("", nil); !errors.Is(err, ErrMissing) {
		t.Errorf("with none installed: %v", err)
	}
	if _, err := Lookup("clod", nil); !errors.Is(err, errUnknown) {
		t.Errorf("an unknown name: %v", err)
	}
	if _, err := Lookup("mine", map[string]settings.Agent{"mine": {Ready: ">"}}); err == nil {
		t.Error("a definition with no command was taken")
	}
	write(t, home+"/bin/opencode", "")
	write(t, home+"/bin/codex", "")
	if p, err := Lookup("", nil); err != nil || p.Name != "codex" {
		t.Errorf("the default is %v, %v", p, err)
	}
}

func TestCommands(t *testing.T) {
	home := scratchHome(t)
	write(t, home+"/.codex/config.toml", "[sandbox_workspace_write]\nwritable_roots = ['/own']\n")
	const allowed = `--allowedTools|Bash('/a b/wavedeck' report:*)|Bash(wavedeck report:*)|--settings|` +
		`{"permissions":{"allow":["Edit(./.wavedeck-report/text.md)"]},` +
		`"sandbox":{"filesystem":{"allowWrite":["/drop"]}}}`
	const grant = `"bas?":{"'/a b/wavedeck' report *":"allow","wavedeck report *":"allow"},` +
		`"edi?":{".wavedeck-report/text.md":"allow"}}`
	for _, c := range []struct {
		agent string
		l     Launch
		want  string
	}{
		{"claude", Launch{Mode: "acceptedits", Model: "m", Session: "S", Args: []string{"-x"}},
			"claude|" + allowed + "|--permission-mode|acceptEdits|--model|m|--session-id|S|-x"},
		{"claude", Launch{Session: "S", Resume: true}, "claude|" + allowed + "|--resume|S"},
		{"codex", Launch{}, `codex|--no-daemon|-c|sandbox_workspace_write.writable_roots=["/own","/drop"]`},
		{"codex", Launch{Mode: "dontAsk", Session: "S", Resume: true},
			"codex|resume|S|--no-daemon|-s|workspace-write|-a|never|--add-dir|/drop"},
		{"opencode", Launch{Session: "S", Resume: true}, "OPENCODE_PERMISSION={" + grant + "|opencode|--session|S"},
		{scriptedName, Launch{Session: "S", Mode: "any"},
			"/a b/wavedeck|_agent|--session|S|--transcript|/own/scripted-S.jsonl"},
	} {
		c.l.Bin, c.l.Reports, c.l.Private = "/a b/wavedeck", "/drop", "/own"
		if got := command(t, builtin(c.agent), c.l); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
	t.Setenv("OPENCODE_PERMISSION", `{"z":"ask","a":"deny","bas?":{"wavedeck land *":"allow"}}`)
	got := command(t, opencode(), Launch{Bin: "/a b/wavedeck"})
	if got != `OPENCODE_PERMISSION={"z":"ask","a":"deny",`+grant+"|opencode" {
		t.Errorf("a controller's grant was kept, or the user's rules were not: %s", got)
	}
	got = command(t, claude(), Launch{Bin: "/w", Dispatch: true})
	if !strings.Contains(got, "Bash(/w land:*)") || strings.Contains(got, "prune") {
		t.Errorf("a controller gets %s", got)
	}
	if _, _, err := codex().Command(Launch{Resume: true}); !errors.Is(err, ErrLost) {
		t.Errorf("resuming with no id: %v", err)
	}
}

func TestPiGetsItsTranscriptAndExtensionInThePrivateFolder(t *testing.T) {
	dir := t.TempDir()
	got := command(t, pi(), Launch{Session: "S", Home: Home{Private: dir}})
	if got != "pi|--session|"+dir+"/pi-S.jsonl|--session-dir|"+dir+"|--extension|"+dir+"/pi-extension.js" || !saved(dir+"/pi-extension.js") {
		t.Errorf("got %s", got)
	}
}

func TestGeminiKeepsTheUsersPoliciesAndTrust(t *testing.T) {
	home := scratchHome(t)
	l := Launch{Bin: "/w", Home: Home{Private: t.TempDir()}, Worktree: t.TempDir()}
	write(t, l.Worktree+"/.git", "gitdir: /src/shop/.git/worktrees/a\n")
	write(t, home+"/.gemini/policies/deny.toml", "")
	for rules, want := range map[string]bool{
		`{}`:                               false,
		`{"/src/shop":"TRUST_FOLDER"}`:     true,
		`{"/src/other":"TRUST_PARENT"}`:    true,
		`{"/src/shopping":"TRUST_FOLDER"}`: false,
		`{"/src":"TRUST_FOLDER","/src/shop":"DO_NOT_TRUST"}`: false,
	} {
		write(t, home+"/.gemini/trustedFolders.json", rules)
		got := command(t, gemini(), l)
		if strings.Contains(got, "--skip-trust") != want ||
			!strings.Contains(got, "--policy|"+home+"/.gemini/policies|") {
			t.Errorf("with %s: %s", rules, got)
		}
	}
	write(t, home+"/.gemini/settings.json", `{"policyPaths":["/team"]}`)
	if got := command(t, gemini(), l); !strings.Contains(got, "--policy|/team|") {
		t.Errorf("policyPaths are lost: %s", got)
	}
}

func TestDefinedAgents(t *testing.T) {
	scratchHome(t)
	defined := map[string]settings.Agent{
		"mine": {Command: []string{"mine", "-m", "{model}", "--id={session}", "{reports}"},
			Resume: []string{"mine", "again", "{session}"}},
		"once":  {Command: []string{"once"}},
		"codex": {Command: []string{"npx", "codex"}},
	}
	for _, c := range []struct {
		agent string
		l     Launch
		want  string
	}{
		{"mine", Launch{Model: "{session}", Session: "S", Reports: "/r", Args: []string{"{model}"}},
			"mine|-m|{session}|--id=S|/r|{model}"},
		{"mine", Launch{Session: "S", Reports: "/r"}, "mine|--id=S|/r"},
		{"mine", Launch{Session: "S", Resume: true}, "mine|again|S"},
		{"codex", Launch{Mode: "auto", Reports: "/r"}, "npx|codex|--no-daemon|--approve-for-me|--add-dir|/r"},
	} {
		p, _ := Lookup(c.agent, defined)
		if got := command(t, p, c.l); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
	once, _ := Lookup("once", defined)
	if _, err := once.Find(Search{}); !errors.Is(err, ErrLost) || once.NewSession() != "" {
		t.Errorf("an agent with no resume command: %v", err)
	}
}

func TestPermissions(t *testing.T) {
	for _, c := range []struct {
		agent, mode string
		args        []string
		want        Permissions
	}{
		{"claude", "default", nil, Permissions{StopsAtEdit: true}},
		{"claude", "acceptEdits", nil, Permissions{}},
		{"claude", "", []string{"--dangerously-skip-permissions"}, Permissions{Bypass: true}},
		{"codex", "acceptEdits", nil, Permissions{Sandboxed: true}},
		{"codex", "", []string{"--sandbox=danger-full-access"}, Permissions{Bypass: true}},
		{"pi", "acceptEdits", nil, Permissions{Bypass: true}},
	} {
		if got, err := builtin(c.agent).Permissions(c.mode, c.args); err != nil || got != c.want {
			t.Errorf("%+v gives %+v, %v", c, got, err)
		}
	}
	_, err := codex().Permissions("plan", nil)
	if err == nil || !strings.Contains(apperr.Text(err), "one of default, acceptEdits, auto") {
		t.Errorf("a mode in which it cannot report: %v", err)
	}
}
