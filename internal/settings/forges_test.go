package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/secret"
)

func TestMistakesInAForge(t *testing.T) {
	const heading, token = "[forges.\"tea.test:3000\"]\n", "abcdef0123456789abcdef0123456789abcdef01"
	for _, c := range []struct{ file, doc, want string }{
		{"config.toml", heading + "kind = 'Forgejo'\ntoken_env = 'T'", "<nil>"},
		{FileName, heading + "kind = 'gitlab'", "only your own settings"},
		{"config.toml", "[forges.tea.test]\nkind = 'gitlab'", "with the quotes"},
		{"config.toml", "[forges.\"https://tea.test\"]\nkind = 'gitlab'", "its host and any port"},
		{"config.toml", heading + "kind = 'gitae'", `"gitea"`},
		{"config.toml", heading + "kind = 'gitea'", "needs token-env"},
		{"config.toml", heading + "token-env = 'T'", "needs a kind"},
		{"config.toml", heading + "kind = 'github'\ntoken-env = 'T'", "takes no token-env"},
		{"config.toml", heading + "kind = 'gitea'\ntoken-env = '" + token + "'", "the name of an environment variable"},
	} {
		if got := fmt.Sprint(new(Settings).Merge(c.file, c.doc)); !strings.Contains(got, c.want) || strings.Contains(got, token) {
			t.Errorf("%s: got %s, want %s", c.doc, got, c.want)
		}
	}
}

func TestAForgesTokenLeavesTheEnvironmentHereAndOnAnotherMachine(t *testing.T) {
	const token = "abcdef0123456789abcdef0123456789abcdef01"
	home, mirror := t.TempDir(), t.TempDir()
	file, doc := filepath.Join(home, "wavedeck", "config.toml"), "[forges.tea]\nkind = 'gitea'\ntoken-env = 'TEA'\n"
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	isWithheld := func(when string) {
		if _, isSet := os.LookupEnv("TEA"); isSet || secret.Withheld("TEA") != token || secret.InProcess().Mask(token) != "***" {
			t.Errorf("the token is not withheld and masked %s", when)
		}
		t.Setenv("TEA", token)
	}
	t.Setenv("XDG_CONFIG_HOME", home)
	t.Setenv("TEA", token)
	must(os.Mkdir(filepath.Dir(file), 0o700))
	must(os.WriteFile(file, []byte("typo = 1\n"+doc), 0o600))
	WithholdTokens()
	isWithheld("beside a mistake")

	var s Settings
	must(s.Merge(file, doc))
	must(os.Remove(file))
	must(os.Mkdir(filepath.Join(mirror, ".git"), 0o700))
	must(s.ToSend(home).Save(mirror))
	isWithheld("where the settings arrive")
	_, err := Load(mirror)
	must(err)
	isWithheld("where they are read again")
}
