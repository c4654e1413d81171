package settings

import (
	"path/filepath"
	"reflect"
	"testing"
)

func unapproved(t *testing.T, user, project string) Settings {
	t.Helper()
	var s Settings
	if err := s.Merge("config.toml", user); err != nil {
		t.Fatal(err)
	}
	if err := s.merge(filepath.Join(t.TempDir(), FileName), entries(project), func(string) bool { return false }); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestWhatIsPendingHasNoEffect(t *testing.T) {
	const user = "setup = 'mine'\non-event = 'mine'\n[defaults]\npermission-mode = 'plan'\nowns = 'src'"
	for isCommand, docs := range map[bool][]string{
		true: {
			"setup = 'x'", "Teardown = ['x']", "on_event = 'x'", "agents.claude.command = 'x'", "agents.claude.resume = 'x'", "agents.mine.acp = ['x']",
			"agents.claude.ready = '.'", "weights.cheap-ok.command = 'x'", "weights.cheap-ok.agent = 'pi'", "defaults.check = 'x'",
			"defaults.command = 'x'", "defaults.args = '-x'", "defaults.agent = 'pi'", "defaults.best-of = ['pi', 'codex']",
			"defaults.permissionMode = 'bypassPermissions'", "defaults.a-later-key = 'x'", "deps = 'x'", "deps_inputs = 'x'",
		},
		false: {
			"hooks = false", "reviewers = 'someone'", "context = '/etc/passwd'", "defaults.spec = 'a, ../b'", "setup = []",
			"defaults.interns = true", "defaults.role = 'controller'", "defaults.auto-push = true", "defaults.owns = '**'",
			"defaults.permission-mode = 'acceptEdits'",
		},
	} {
		for _, doc := range docs {
			got, want := unapproved(t, user, doc), unapproved(t, user, "")
			if len(got.Pending) != 1 || got.HasPendingCommands() != isCommand {
				t.Errorf("%s: pending %+v", doc, got.Pending)
			}
			if got.Pending, got.Files = nil, want.Files; !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %+v", doc, got)
			}
		}
	}
}

func TestKeysThatRunNothingNeedNoApproval(t *testing.T) {
	s := unapproved(t, "", `critical = "db"
strict = true
hooks = true
context = "AGENTS.md"
branch-prefix = "w/"
roles.worker = "Be brief."
sandbox.required = true
weights.cheap-ok.model = "small"
[defaults]
permission-mode = "acceptEdits"
owns = "src"
protect = "tests"
attempts = 2
best-of = 2
review = true
`)
	if len(s.Pending) > 0 {
		t.Errorf("%+v", s.Pending)
	}
}

func TestATextIsFoundHoweverAnotherVersionSpellsIt(t *testing.T) {
	p := unapproved(t, "", `setup = "echo 'a'"`).Pending[0]
	for doc, want := range map[string]bool{
		"\ufeffSetup = ['b', \"echo '\\u0061'\"]\r\n": true,
		"oops\nsetup = \"echo 'a'\"":                  true,
		`teardown = "echo 'a'"`:                       false,
		`# setup = "echo 'a'"`:                        false,
	} {
		if p.IsIn(doc) != want {
			t.Errorf("%q: want %t", doc, want)
		}
	}
}

func TestNoApprovalTurnsOffTheHooksThatTheUserTurnsOn(t *testing.T) {
	if s, err := load(t, t.TempDir(), "hooks = true", "hooks = false"); err != nil || s.NoHooks {
		t.Errorf("got %+v, %v", s, err)
	}
}
