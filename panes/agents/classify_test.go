package agents

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/screen"
)

func read(t testing.TB, path string) []byte {
	t.Helper()
	b, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func profileOf(fixture string) *Profile {
	name, _, _ := strings.Cut(fixture, "-")
	return builtin(name)
}

// bothWays runs f on a recording as it is, and as if the agent sent no status.
// Claude Code draws a turn differently then, and has recordings of its own for that.
func bothWays(t *testing.T, name string, f func(t *testing.T, p *Profile, raw []byte)) {
	raw := read(t, "../screen/testdata/"+name+".raw")
	t.Run(name, func(t *testing.T) { t.Parallel(); f(t, profileOf(name), raw) })
	if strings.HasPrefix(name, "claude") && bytes.Contains(raw, []byte("state=working")) {
		return
	}
	if mute := regexp.MustCompile(`\x1b\]7501;state[^\a\x1b]*(\a|\x1b\\)`).ReplaceAll(raw, nil); len(mute) < len(raw) {
		t.Run(name+" without status", func(t *testing.T) { t.Parallel(); f(t, profileOf(name), mute) })
	}
}

// replay returns the reading at every cut point, less repeats of a state.
func replay(p *Profile, s *screen.Screen, raw []byte) (states string, last Reading) {
	for i := range raw {
		_, _ = s.Write(raw[i : i+1])
		if sig := s.Signals(); sig.Syncing && p.ReadsScreen(sig) {
			continue // TestHalfDrawnIsNotReady
		}
		r := p.Classify(s.Signals(), s.Text)
		if r.State != last.State && r.State != Unknown {
			states += " " + r.State.String()
		}
		last = r
	}
	return states, last
}

func TestStartUpDialogsAreNeverReady(t *testing.T) {
	for name, detail := range map[string]string{
		"claude-add-dir": "Adding a new directory", "claude-api-key": "custom API key",
		"claude-bypass-confirm": "Bypass Permissions",
		"claude-trust":          "rust this", "claude-onboarding-offline": "",
		"codex-hook-trust": "Hooks need review", "codex-login": "Choose how", "codex-resume-cwd": "Working directory",
		"codex-trust":  "Folder access",
		"gemini-trust": "Do you trust the files",
	} {
		bothWays(t, name, func(t *testing.T, p *Profile, raw []byte) {
			states, last := replay(p, screen.New(120, 40), raw)
			if strings.Contains(states, "ready") || strings.Contains(states, "error") {
				t.Errorf("went through%s", states)
			}
			if detail != "" && (last.State != Dialog || !strings.Contains(last.Detail, detail)) {
				t.Errorf("ends as %+v, want a dialog with %q", last, detail)
			}
		})
	}
}

func TestNeverReadyBetweenATurnAndItsDialog(t *testing.T) {
	for name, detail := range map[string]string{
		"claude-permission": "git commit", "claude-auto-mode-gateway": "", "codex-permission": "",
		"gemini-permission": "report --status blocked", "opencode-permission": "Access external directory",
	} {
		bothWays(t, name, func(t *testing.T, p *Profile, raw []byte) {
			states, last := replay(p, screen.New(120, 40), raw)
			if name == "codex-permission" && last.OnScreen {
				// It ends before the dialog is drawn, so only its status tells.
				if last.State != Busy {
					t.Errorf("ends as %+v", last)
				}
				return
			}
			if !regexp.MustCompile(` busy( dialog)+$`).MatchString(states) || !strings.Contains(last.Detail, detail) {
				t.Errorf("went through%s to %+v, want busy and then a dialog with %q", states, last, detail)
			}
		})
	}
}

// Claude Code's title says that it rests for half a second before it shows a dialog.
func TestClaudeWithNoStatus(t *testing.T) {
	states, _ := replay(claude(), screen.New(80, 24), read(t, "testdata/claude-permission-no-7501.raw"))
	if !strings.HasSuffix(states, " error busy dialog") {
		t.Errorf("went through%s", states)
	}
}

func TestWholeTurns(t *testing.T) {
	for _, name := range []string{"claude-turn", "claude-turn-no-7501", "claude-resume", "codex-turn", "codex-resume",
		"pi-turn", "gemini-turn", "opencode-turn"} {
		bothWays(t, name, func(t *testing.T, p *Profile, raw []byte) {
			states, last := replay(p, screen.New(120, 40), raw)
			if !strings.Contains(states, "busy") || last.State != Ready || last.Draft {
				t.Errorf("went through%s to %+v", states, last)
			}
		})
	}
}

// fixture is a screen of a real agent: its title, and then its rows.
func fixture(t *testing.T, name string) (screen.Signals, string) {
	title, text, _ := strings.Cut(string(read(t, "testdata/screens/"+name+".txt")), "\n")
	return screen.Signals{Title: title}, text
}

func fixed(text string) func() string { return func() string { return text } }

func TestScreens(t *testing.T) {
	for name, want := range map[string]Reading{
		"claude-picker":        {State: Dialog, Detail: "Select model"},
		"claude-error":         {State: Error, Detail: "API Error: 400"},
		"claude-denied":        {State: Ready},
		"claude-sessions":      {State: Dialog, Detail: "list of sessions"},
		"claude-limit":         {State: Error, Detail: "Usage limit reached"},
		"codex-sessions":       {State: Dialog, Detail: "list of sessions"},
		"codex-limit":          {State: Error, Detail: "usage limit"},
		"gemini-limit":         {State: Dialog, Detail: "Usage limit reached"},
		"opencode-limit":       {State: Busy, Detail: "Usage limit reached"},
		"opencode-error":       {State: Error, Detail: "scripted failure"},
		"codex-start":          {State: Ready},
		"codex-error":          {State: Error, Detail: "scripted failure"},
		"codex-denied":         {State: Ready},
		"codex-permission":     {State: Dialog, Detail: "$ git commit"},
		"codex-picker":         {State: Dialog},
		"pi-error":             {State: Error, Detail: "400 scripted failure"},
		"pi-picker":            {State: Dialog},
		"gemini-error":         {State: Error, Detail: "API Error"},
		"gemini-picker":        {State: Dialog, Detail: "Select Model"},
		"gemini-denied":        {State: Ready},
		"gemini-resuming":      {State: Ready, Empty: true},
		"gemini-resuming-bare": {State: Ready, Empty: true},
		"opencode-start":       {State: Ready, Empty: true},
		"opencode-permission":  {State: Dialog, Detail: "$ git commit"},
		"opencode-picker":      {State: Dialog, Detail: "Commands"},
		"opencode-denied":      {State: Ready},
	} {
		sig, text := fixture(t, name)
		if got := profileOf(name).Classify(sig, fixed(text)); got.State != want.State ||
			!strings.Contains(got.Detail, want.Detail) || got.Draft || got.Empty != want.Empty {
			t.Errorf("%s is %+v, want %+v", name, got, want)
		}
	}
}

func TestAUsageLimitGivesItsResetTime(t *testing.T) {
	for _, agent := range []string{"claude", "codex", "gemini", "opencode"} {
		sig, text := fixture(t, agent+"-limit")
		if got := builtin(agent).Classify(sig, fixed(text)); got.ResetsAt.IsZero() {
			t.Errorf("%s is %+v", agent, got)
		}
	}
}

func TestGeminiNeedsNoTitle(t *testing.T) {
	for _, name := range []string{"gemini-error", "gemini-picker", "gemini-denied", "gemini-limit", "gemini-busy"} {
		sig, text := fixture(t, name)
		want := gemini().Classify(sig, fixed(text)).State
		if got := gemini().Classify(screen.Signals{}, fixed(text)).State; got != want || got == Unknown {
			t.Errorf("%s is %v with no title, and %v with it", name, got, want)
		}
	}
}

func TestClaudesPromptBoxIsSeenWhileASubagentRuns(t *testing.T) {
	sig, text := fixture(t, "claude-subagent")
	sig.Status = screen.Status{Seen: true, State: screen.Working}
	if got := claude().PromptBox(sig, text); got != BoxEmpty {
		t.Errorf("the box is %v", got)
	}
}

func TestHalfDrawnIsNotReady(t *testing.T) {
	for _, name := range []string{"claude-denied", "codex-error", "pi-error", "gemini-denied", "opencode-denied"} {
		sig, text := fixture(t, name)
		sig.Syncing = true
		if got := profileOf(name).Classify(sig, fixed(text)); got.State != Unknown {
			t.Errorf("%s is %+v", name, got)
		}
	}
}

// Every screen of an agent is quoted in the conversation above every other.
func TestConversationTextDoesNotMislead(t *testing.T) {
	files, _ := os.ReadDir("testdata/screens")
	for _, below := range files {
		name := strings.TrimSuffix(below.Name(), ".txt")
		p := profileOf(name)
		sig, text := fixture(t, name)
		want := p.Classify(sig, fixed(text)).State
		quotes := []string{"Do you want to proceed?\n❯ 1. Yes\nesc to cancel",
			" >   Type your message\nAsk anything\n⠋ Working...\nesc to interrupt"}
		for _, other := range files {
			// opencode's pop-ups are drawn over the conversation, and text alone cannot tell the two apart.
			if strings.HasPrefix(other.Name(), p.Name) && other.Name() != "opencode-picker.txt" {
				quotes = append(quotes, string(read(t, "testdata/screens/"+other.Name())))
			}
		}
		for _, quote := range quotes {
			quote = "     " + strings.ReplaceAll(quote, "\n", "\n     ") + "\n\n"
			if got := p.Classify(sig, fixed(quote+text)); got.State != want {
				t.Errorf("%s is %v, not %v, under\n%s", name, got.State, want, quote)
			}
		}
	}
}

func TestDraft(t *testing.T) {
	for name, edit := range map[string][2]string{
		"claude-denied":   {"\n❯\n", "\n❯ [Pasted text #1 +40 lines]\n"},
		"codex-denied":    {"Ask Codex to do anything", "You are a worker.\n\n  1. Do this"},
		"pi-error":        {"─\n\n─", "─\n[paste #1 +40 lines]\n─"},
		"gemini-denied":   {"  Type your message or @path/to/file", "Say: Type your message"},
		"opencode-denied": {"┃\n  ┃\n  ┃  Build", "┃  [Pasted ~40 lines]\n  ┃\n  ┃  Build"},
	} {
		sig, text := fixture(t, name)
		if got := profileOf(name).Classify(sig, fixed(strings.Replace(text, edit[0], edit[1], 1))); !got.Draft {
			t.Errorf("%s with a paste is %+v", name, got)
		}
	}
}

func TestCodexsBoxIsSeenWhenAPastePushesItsFooterOff(t *testing.T) {
	sig, text := fixture(t, "codex-denied")
	above, _, _ := strings.Cut(text, "Ask Codex to do anything")
	for lines, want := range map[int]State{2: Unknown, 20: Ready} {
		got := profileOf("codex").Classify(sig, fixed(above+"You are a worker.\n"+strings.Repeat("  Do this.\n", lines)))
		if got.State != want || got.Draft != (want == Ready) {
			t.Errorf("with %d more lines it is %+v", lines, got)
		}
	}
}

func TestStatus(t *testing.T) {
	status := func(state screen.State, msg string) screen.Signals {
		return screen.Signals{Status: screen.Status{Seen: true, State: state, Msg: msg}}
	}
	_, prompt := fixture(t, "claude-denied")
	_, subagent := fixture(t, "claude-subagent")
	_, menu := fixture(t, "claude-picker")
	for _, c := range []struct {
		sig  screen.Signals
		text func() string // nil where the screen must not be needed
		want Reading
	}{
		{status(screen.Working, "Running tests"), fixed(prompt), Reading{State: Busy}},
		{status(screen.Working, "Checking: 1 shell still running"), fixed(prompt), Reading{State: Busy}},
		{status(screen.Working, "1 shell still running"), fixed(prompt), Reading{State: Ready, Background: true}},
		{status(screen.Working, "2 shells still running"), fixed(prompt), Reading{State: Ready, Background: true}},
		{status(screen.Working, "1 shell, 1 monitor still running"), fixed(prompt),
			Reading{State: Ready, Background: true}},
		{status(screen.Working, ""), fixed(subagent), Reading{State: Ready, Background: true}},
		{status(screen.Working, ""), fixed(strings.Replace(subagent, "finish\n", "finish\n❯ Go on\n", 1)),
			Reading{State: Busy}},
		{status(screen.Blocked, "approve  Bash:\tls"), nil, Reading{State: Dialog, Detail: "approve Bash: ls"}},
		{status(screen.Error, "overloaded"), fixed(prompt), Reading{State: Error, Detail: "overloaded"}},
		{status("", ""), fixed(prompt), Reading{}},
	} {
		if got := claude().Classify(c.sig, c.text); got != c.want {
			t.Errorf("%+v is %+v, want %+v", c.sig.Status, got, c.want)
		}
	}
	if got := claude().Classify(status(screen.Idle, ""), fixed(menu)); got.State != Dialog {
		t.Errorf("a menu at which Claude Code reports idle is %+v", got)
	}
	if claude().ReadsScreen(status(screen.Idle, "")) || !claude().ReadsScreen(screen.Signals{}) ||
		scripted().ReadsScreen(screen.Signals{}) {
		t.Error("only an agent that has sent no status is read off the screen")
	}
}

func TestPatterns(t *testing.T) {
	p, err := Lookup("mine", map[string]settings.Agent{"mine": {Command: []string{"mine"}, Ready: `^> $`,
		Busy: `^thinking`, Dialog: `\[y/n\]`}})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		title, text string
		want        Reading
	}{
		{"", "hello", Reading{}},
		{"", "hello\n> ", Reading{State: Ready}},
		{"thinking…", "> ", Reading{State: Busy}},
		{"thinking…", "hello\nDelete it? [y/n]\n> ", Reading{State: Dialog, Detail: "Delete it? [y/n]"}},
	} {
		c.want.OnScreen = true
		if got := p.Classify(screen.Signals{Title: c.title}, fixed(c.text)); got != c.want {
			t.Errorf("%q is %+v, want %+v", c.text, got, c.want)
		}
	}
}

func FuzzClassify(f *testing.F) {
	files, _ := os.ReadDir("testdata/screens")
	for _, file := range files {
		f.Add(read(f, "testdata/screens/"+file.Name()))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		title, text, _ := bytes.Cut(b, []byte("\n"))
		for _, name := range known() {
			r := builtin(name).Classify(screen.Signals{Title: string(title)}, fixed(string(text)))
			if strings.Contains(r.Detail, "\n") || len([]rune(r.Detail)) > 200 {
				t.Errorf("%s: detail %q", name, r.Detail)
			}
		}
	})
}
