package skills

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestSkillsAreValid(t *testing.T) {
	if len(All()) != 5 {
		t.Fatalf("%d skills", len(All()))
	}
	for _, s := range All() {
		rest, opens := strings.CutPrefix(stamped(s.Text), "---\n")
		head, body, closes := strings.Cut(rest, "\n---\n")
		var keys struct{ Name, Description string }
		dec := yaml.NewDecoder(strings.NewReader(head))
		dec.KnownFields(true)
		if err := dec.Decode(&keys); err != nil || !opens || !closes {
			t.Fatalf("%s: front matter: %v", s.Name, err)
		}
		if keys.Name != s.Name || len(s.Name) > 64 || !regexp.MustCompile(`^wavedeck(-[a-z0-9]+)+$`).MatchString(s.Name) {
			t.Errorf("%s is named %q", s.Name, keys.Name)
		}
		if n := len(keys.Description); n == 0 || n > 1024 || !strings.Contains(body, "```sh\nwavedeck ") {
			t.Errorf("%s: a description of %d bytes, or no command", s.Name, n)
		}
	}
}

func TestRoles(t *testing.T) {
	for _, role := range []string{"worker", "controller", "assistant"} {
		if Role(role) == "" {
			t.Errorf("no text for %s", role)
		}
	}
}

func TestInstall(t *testing.T) {
	root := t.TempDir()
	done, err := Install(root)
	if err != nil || len(done) != 10 || done[9].Status != Created || done[9].Path != filepath.Join(root, ".agents/skills", All()[4].Name, "SKILL.md") {
		t.Fatalf("%v, %v", done, err)
	}
	path, current := done[0].Path, All()[0].Text
	for _, c := range []struct {
		found string
		want  Status
	}{
		{stamped(current), Unchanged},
		{current, Unchanged},
		{strings.ReplaceAll(stamped(current), "\n", "\r\n"), Unchanged},
		{stamped("an earlier version\n"), Updated},
		{"edited " + stamped("an earlier version\n"), Kept},
		{stamped(current) + "a line added\n", Kept},
		{"someone's own\n", Kept},
	} {
		if err := os.WriteFile(path, []byte(c.found), 0o600); err != nil {
			t.Fatal(err)
		}
		want := c.found
		if c.want == Updated {
			want = stamped(current)
		}
		done, err := Install(root)
		if got, _ := os.ReadFile(path); err != nil || done[0].Status != c.want || string(got) != want {
			t.Errorf("%.30q: %v, %v, and holds %.30q", c.found, done[0], err, got)
		}
	}
}

func TestInstallLeavesALink(t *testing.T) {
	path := filepath.Join(t.TempDir(), "SKILL.md")
	if err := os.Symlink("elsewhere", path); err != nil {
		t.Fatal(err)
	}
	if status, err := install(path, "x"); status != Kept || err != nil {
		t.Errorf("%s, %v", status, err)
	}
}
