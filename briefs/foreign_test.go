package briefs

import (
	"strings"
	"testing"
)

func TestForeignKeysDrawOneWarningAndReachTheWorker(t *testing.T) {
	r := wave(t, with(t, "[defaults]\ncheck = 'true'"),
		"backlog.md", brief("id: task-7", "title: Show the stock", "labels:", "  - web", "assignee: []", "references: []"),
		"subagent.md", brief("name: Code Reviewer", "description: Use it when: tests fail", "model: inherit"),
		"template.md", brief("name: 🐛", "about: A fault", "title: ''"))
	briefs := passed(t, r)
	expect(t, r.Warnings, `backlog.md:2: keys that wavedeck does not know, here and in 2 other briefs,`)
	if got := names(briefs); got != "backlog code-reviewer template" {
		t.Errorf("the names are %s", got)
	}
	inOrder(t, rendered(t, briefs[0]), "Show the stock", "Do it.", "id: task-7\nlabels:\n  - web\nassignee: []")
	inOrder(t, rendered(t, briefs[1]), "description: Use it when: tests fail")
	if briefs[0].Title() != "Show the stock" || briefs[1].Model != "" || briefs[2].Title() != "Do it." {
		t.Errorf("got %+v", briefs)
	}
}

func TestAKeyOneEditFromOursIsRefused(t *testing.T) {
	for _, key := range []string{"chek", "checks", "evidences", "cehck", "owms"} {
		expect(t, wave(t, RepoState{}, "a.md", brief("id: 1", key+": x")).Problems, "a.md:3: unknown key")
	}
}

func TestStrictRefusesForeignKeys(t *testing.T) {
	keys := brief("labels: [web]", "check: make", "owns: src", "weight: cheap-ok", "notify: me")
	expect(t, wave(t, with(t, "strict = true"), "a.md", keys).Problems, `a.md:2: under strict, unknown key "labels"`)
}

func TestOurKeysAreReadStrictlyBesideForeignOnes(t *testing.T) {
	expect(t, wave(t, RepoState{}, "a.md", brief("about: a: b", "owns: *.go")).Problems, "not valid YAML")
	r := wave(t, RepoState{}, "a.md", brief("check: make", "labels: web", "  owns: src"))
	expect(t, r.Warnings, "does not know", `a.md:4: owns is indented under "labels"`)
}

func TestFilesWithOneNameAreNamedAfterTheirFolders(t *testing.T) {
	paths := []string{"basket/tasks.md", "a/search/tasks.md", "b/search/tasks.md", "basket/notes.md"}
	var files []string
	for _, path := range paths {
		files = append(files, path, "Do it.")
	}
	inFolder(t, files...)
	got := names(passed(t, fly(t, Input{Paths: paths}, RepoState{})))
	if want := "basket-tasks a-search-tasks b-search-tasks notes"; got != want {
		t.Errorf("the names are %s, want %s", got, want)
	}

	earlier := RepoState{Workers: []Existing{{Name: "basket-tasks", Source: paths[0], Adopt: true}}}
	if again := passed(t, fly(t, Input{Paths: paths[:1]}, earlier)); !again[0].Adopted {
		t.Errorf("alone, the file became the new worker %s", again[0].Name)
	}
}

func TestAnInteractivePromptIsSafeToType(t *testing.T) {
	for _, goal := range []string{"!rm x", "/clear", `Ends in \`} {
		b := Brief{Goal: goal}
		b.Interactive = true
		got, err := Render(b, "", Commits{})
		if err != nil || !strings.Contains(got, goal) {
			t.Errorf("got %q, %v", got, err)
		}
		safeToType(t, got)
	}
}

func TestATitleThatIsOnlyAPrefixGetsTheFirstLine(t *testing.T) {
	if got := passed(t, wave(t, RepoState{}, "a.md", brief(`title: "[BUG] "`)))[0].Title(); got != "[BUG] Do it." {
		t.Errorf("the title is %q", got)
	}
}
