package settings

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// load reads the two files, of which an empty one is absent.
func load(t *testing.T, dir, user, project string) (Settings, error) {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", dir)
	for path, doc := range map[string]string{UserFile(): user, filepath.Join(dir, FileName): project} {
		if doc == "" {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(doc), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return read(dir, func(string) bool { return true })
}

func TestNoFileIsNeeded(t *testing.T) {
	if s, err := load(t, t.TempDir(), "", ""); err != nil || !reflect.DeepEqual(s, Settings{}) {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestTheProjectsKeysReplaceTheUsersExceptGuards(t *testing.T) {
	dir := t.TempDir()
	s, err := load(t, dir, `strict = true
detach-key = "ctrl+]"
on-event = ["notify", "a b"]
[agents.mine]
command = ["old"]
ready = ["a", "b"]
[weights.cheap-ok]
agent = "pi"
model = "small"
`, `strict = false
context = "FACTS"
agents.mine.command = "new '{model}'"
weights = { cheap-ok = { model = "tiny" } }
[roles]
worker = "Be brief."
[defaults]
attempts = 2
`)
	project := filepath.Join(dir, FileName)
	want := Settings{
		Strict: true, DetachKey: "ctrl+]", OnEvent: "notify 'a b'",
		Context: filepath.Join(dir, "FACTS"), ContextAt: Position{project, 2},
		Agents:   map[string]Agent{"mine": {Command: []string{"new", "{model}"}, Ready: "(?:a)|(?:b)"}},
		Weights:  map[worker.Weight]Weight{"cheap-ok": {Agent: "pi", Model: "tiny"}},
		Roles:    map[worker.Role]string{"worker": "Be brief."},
		Defaults: []Default{{"attempts", []string{"2"}, false, project, 8}},
		Files:    []string{UserFile(), project},
	}
	if err != nil || !reflect.DeepEqual(s, want) {
		t.Errorf("got  %+v, %v\nwant %+v", s, err, want)
	}
}

func TestSettingsReadTheSameHoweverTheyAreSaved(t *testing.T) {
	const clean = "setup = [\"true\"]\ncritical = [\"db\"]\nstrict = true\n" +
		"detach-key = \"ctrl+g\"\n[agents.a]\ncommand = [\"a\", \"-x\"]\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	dir := t.TempDir()
	want, err := load(t, dir, "", clean)
	if err != nil || !want.Strict {
		t.Fatalf("%+v, %v", want, err)
	}
	for _, saved := range []string{crlf, "\ufeff" + clean, wide, "\n\n" + strings.TrimSpace(clean),
		"Setup = true\nCRITICAL = './db/'\nStrict = \"yes\"\ndetach_key = \"ctrl+g\"\n[Agents.A]\nCommand = 'a -x'",
	} {
		got, err := load(t, dir, "", saved)
		got.SetupAt, got.CriticalAt = want.SetupAt, want.CriticalAt // blank lines move them
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", saved, got, err)
		}
	}
}

func TestBadSettingsNameTheCause(t *testing.T) {
	for doc, want := range map[string]string{
		"\n\nstrcit = true":                      `:3: unknown key "strcit"; did you mean "strict"?`,
		"[agents.a]\ncommand = 'a'\nredy = 'x'":  `:3: agents.a.redy: unknown key "redy"; did you mean "ready"?`,
		"[weights.cheap]\nagent = 'a'":           `unknown weight "cheap"`,
		"[roles]\nboss = 'a'":                    `unknown role "boss"`,
		"[defaults]\ncheck = 'a'\nstrict = true": ":3: strict belongs above the first [heading]",
		"check = 'make'":                         "[defaults]",
		"strict = true\nSTRICT = false":          ":2: STRICT is already set on line 1",
		"strict = 'perhaps'":                     "neither true nor false",
		"context = ['a', 'b']":                   "takes one value",
		"[agents.a]\nready = '('":                ":2: agents.a.ready: error parsing regexp",
		"[agents]\ncommand = 'a'":                "[agents.NAME]",
		"setup =\u00a0'a'":                       "no-break space",
		"setup = “a”":                            "straight quotes",
		"```toml\nstrict = true":                 "Markdown fence",
		"[[agents]]":                             "single brackets",
		"# a\n\nsetup = npm ci":                  ":3: not valid TOML",
		"\nsetup = 'a":                           ":2: not valid TOML",
		"critical = '/etc'":                      "must be relative",
		"setup = " + strings.Repeat("[", 1<<20):  "not valid TOML",
		strings.Repeat("#", text.MaxDocument+1):  "larger than 8 MiB, the limit for a settings file",
		"setup = 'caf\xe9'":                      "line 1 is not UTF-8",
	} {
		_, err := load(t, t.TempDir(), "", doc)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), FileName) {
			t.Errorf("%.40q: got %v, want %s", doc, err, want)
		}
	}
}

func TestAnUnknownHeadingIsOneProblem(t *testing.T) {
	_, err := load(t, t.TempDir(), "", "[default]\ncheck = 'a'\nowns = 'b'\n")
	if err == nil || strings.Count(err.Error(), "unknown key") != 1 {
		t.Errorf("got %v", err)
	}
}

func FuzzMerge(f *testing.F) {
	f.Add("setup = ['a']\ncritical = 'a/{b,c}'\non-event = []\n[agents.a]\ncommand = 'b c'\n[defaults]\ncheck = true")
	f.Add("weights = { cheap-ok = { agent = 'a' } }\nroles.worker = \"\"\"x\n\"\"\"")
	f.Fuzz(func(t *testing.T, doc string) {
		var s Settings
		err := s.Merge("f", doc)
		if err == nil {
			return
		}
		if !strings.HasPrefix(err.Error(), "f:") || text.EscapeLines(err.Error()) != err.Error() {
			t.Errorf("the error names no file, or is unsafe to print: %q", err)
		}
	})
}
