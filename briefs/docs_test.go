package briefs

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// manual returns a page, and its fenced examples in one language.
func manual(t *testing.T, page, language string) (string, []string) {
	t.Helper()
	b, err := os.ReadFile("../" + page)
	if err != nil {
		t.Fatal(err)
	}
	var examples []string
	for _, m := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(string(b), -1) {
		examples = append(examples, m[1])
	}
	if len(examples) == 0 {
		t.Fatalf("%s has no %s example", page, language)
	}
	return string(b), examples
}

func TestTheManualHasEveryKeyAndTheRealText(t *testing.T) {
	page, examples := manual(t, "docs/briefs.md", "markdown")
	for _, k := range Keys() {
		if !strings.Contains(page, "\n| `"+k.Name+"` |") {
			t.Errorf("no row for %s", k.Name)
		}
	}
	s, err := Render(passed(t, piped(t, examples[0]))[0], "/usr/local/bin/wavedeck", Commits{})
	if err != nil || !strings.Contains(page, "```text\n"+s+"\n```") {
		t.Errorf("%v; the manual should show:\n%s", err, s)
	}
}

func TestTheManualsSettingsAreValid(t *testing.T) {
	_, examples := manual(t, "docs/settings.md", "toml")
	inFolder(t, "AGENTS.md", "facts")
	for _, example := range examples {
		if err := CheckSettings(with(t, example).Settings); err != nil {
			t.Errorf("%v in:\n%s", err, example)
		}
	}
}

func TestTheSkillsBriefIsValid(t *testing.T) {
	_, examples := manual(t, "skills/wavedeck-task-filing/SKILL.md", "markdown")
	bs := passed(t, wave(t, RepoState{}, "a.md", examples[0], "schema.md", "Add the table.", "docs/export.md", "spec"))
	if got := names(bs); got != "schema export export-review" {
		t.Errorf("got %s", got)
	}
}
