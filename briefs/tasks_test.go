package briefs

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func task(id, status, needs string) string {
	return fmt.Sprintf("---\nid: %s\ntitle: Do %[1]s\nstatus: %s\n%s\n---\n## Description\nWords.\n", id, status, needs)
}

// order spells a wave as "a b<a", in which b is after a.
func order(bs []Brief) string {
	var all []string
	for _, b := range bs {
		all = append(all, strings.Join(append([]string{b.Name}, b.After...), "<"))
	}
	return strings.Join(all, " ")
}

func TestWhichFilesOfAFolderAreSkipped(t *testing.T) {
	const done, other = "marked done", "not a task"
	for _, c := range []struct{ name, doc, want string }{
		{"a.md", task("T-1", "Done", ""), done},
		{"a.md", task("T-1", `"✅ Won't do"`, "about: not: YAML"), done},
		{"a.md", "\ufeff---\r\nState: cancelled # why\r\n---\r\nWords.", done},
		{"a.txt", "# Task ID: 3\n# Title: Add login\n# Status: done\nWords.", done},
		{"a.md", "# Login\n\n**Status**: Completed\n\nWords.", done},
		{"a.md", "# Login\n## Status\nDone\n## Story\nWords.", done},
		{"a.md", "## 1. Tests\n<!-- c -->\n- [x] One\n  - detail\n* [X] Two", done},
		{"a.md", task("T-1", "Not done", ""), ""},
		{"a.md", task("T-1", "In Progress", "") + "- [x] One", ""},
		{"a.md", "The page must show this:\n\nStatus: done", ""},
		{"a.md", "- [x] One\n  - [ ] Part\n", ""},
		{"a.md", "- [x] One\n- [-] Begun\n", ""},
		{"a.md", "# Fix the login", ""},
		{"changelog.md", "Write the changelog.", ""},
		{"a.txt", `{"title": "Add login"}`, ""},
		{"CHANGELOG.md", "# 1.0\nFaster.", other},
		{"a.txt", "{\n\"tasks\": []\n}", other},
		{"a.md", "## Summary\n<!-- what? -->\n## Acceptance criteria\n- [ ]\n", other},
	} {
		inFolder(t, c.name, c.doc, "z.md", "Do it.")
		told := ""
		drafts, err := Load(Input{Paths: []string{"."}, OnSkip: func(n notice.Notice) { told += n.Text }})
		if isKept := len(drafts) == 2; err != nil || isKept != (c.want == "") || !strings.Contains(told, c.want) || isKept != (told == "") {
			t.Errorf("%q: %d drafts, %v, and told %q", c.doc, len(drafts), err, told)
		}
	}
}

func TestNamedFilesThatAreNoWork(t *testing.T) {
	inFolder(t, "done.md", task("1", "Done", ""), "package.json", `{"name": "shop"}`, "main.go", "package main")
	if r := fly(t, Input{Paths: []string{"done.md"}, Command: []string{"true"}}, RepoState{}); len(passed(t, r)) > 0 {
		t.Errorf("got %+v", r.Briefs)
	}
	r := fly(t, Input{Paths: []string{"package.json", "main.go"}}, RepoState{})
	expect(t, r.Problems, "main.go:1: this is not a task, but code", "package.json:1: this is not a task, but JSON")
}

func TestDependenciesBecomeAfter(t *testing.T) {
	state := with(t, "[defaults]\ncheck = 'true'")
	r := wave(t, state,
		"a.md", task("SHOP-4", "To Do", "dependencies:\n  - shop-3\n  - SHOP-1"),
		"b.md", task("SHOP-3", "To Do", "depends_on: [task-002, SHOP-9]"),
		"c.md", task("SHOP-2", "To Do", "dependencies: []"),
		"d.md", task("SHOP-1", "Done", ""),
		"e.txt", "# Task ID: 5\n# Dependencies: 4, Go 1.22\nMore.",
		"f.md", brief("after: d"))
	if got, want := order(passed(t, r)), "c b<c a<b e<a f"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	expect(t, r.Warnings, `b.md:5: it depends on "SHOP-9", which no file`)

	alone := Input{Paths: []string{"a.md"}}
	expect(t, fly(t, alone, state).Warnings, `depends on "b.md", which is not marked done`)
	state.Caller.IsRun = true
	expect(t, fly(t, alone, state).Problems, `depends on "b.md", which is not marked done`)
	state.Workers = []Existing{{Name: "old", Source: "b.md", Pruned: true, LostName: true}}
	got := order(passed(t, fly(t, alone, state)))
	state.Workers = []Existing{{Name: "schema", Source: "b.md"}}
	if got += " " + order(passed(t, fly(t, alone, state))); got != "a a<schema" {
		t.Errorf("got %s", got)
	}
}

func TestARunFindsThePrunedWorkerOfATaskWithATitle(t *testing.T) {
	inFolder(t, "a.md", task("1", "To Do", ""))
	drafts, _ := Load(Input{Paths: []string{"a.md"}})
	if stored := worker.GoalKey(passed(t, Preflight(drafts, RepoState{}))[0].Goal); !slices.Contains(GoalKeys(drafts), stored) {
		t.Error("its key is not looked for")
	}
}

func TestASpecFolderIsOneJob(t *testing.T) {
	for want, files := range map[string][]string{
		"001-albums|Photo albums|[contracts/api.yaml plan.md spec.md]": {
			"001-albums/tasks.md", "---\ndescription: x\n---\n# Tasks: Photo albums\n- [x] T001 One\n- [ ] T002 [P] Two",
			"001-albums/spec.md", "# Feature Specification: Albums", "001-albums/plan.md", "Words.", "001-albums/contracts/api.yaml", "a: b",
		},
		"gift-cards|gift cards|[design.md requirements.md]": {
			"gift-cards/tasks.md", "# Implementation Plan\n- [ ] 1. One", "gift-cards/design.md", "# Design Document",
			"gift-cards/requirements.md", "# Requirements Document\n## Introduction",
		},
		"add-sso|Add single sign-on|[proposal.md specs/auth/spec.md]": {
			"add-sso/tasks.md", "## 1. Tests\n- [ ] 1.1 One", "add-sso/proposal.md", "# Change: Add single sign-on\n## Why",
			"add-sso/specs/auth/spec.md", "Words.", "add-sso/.openspec.yaml", "a: b",
		},
		"first|first|[specs/a/spec.md]":    {"first/proposal.md", "## Why\nWords.", "first/specs/a/spec.md", "It must."},
		"early|early|[design.md]":          {"early/proposal.md", "## Why\nWords.", "early/design.md", "Words."},
		"":                                 {"over/tasks.md", "Words.\n- [x] One", "over/design.md", "Words."},
		"design|Do it.|[] tasks|Words.|[]": {"wave/tasks.md", "Words.", "wave/design.md", brief("owns: src")},
	} {
		inFolder(t, append(files, "design.md", "SHADOW")...)
		var got []string
		for _, b := range passed(t, fly(t, Input{Paths: []string{filepath.Dir(files[0])}}, RepoState{Root: "."})) {
			got = append(got, fmt.Sprint(b.Name, "|", b.Title(), "|", b.Inputs()))
			if s := rendered(t, b); strings.Contains(s, "SHADOW") || len(b.Spec) > 0 && !strings.Contains(s, files[3]) {
				t.Errorf("it is told:\n%s", s)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestABriefForAnotherRepository(t *testing.T) {
	state := with(t, "[defaults]\ncheck = 'true'")
	state.Names = func() []string { return []string{"/src/clone", "git@example.com:me/Shop.git"} }
	r := wave(t, state, "a.md", brief("repo: acme/shop"), "b.md", brief("repository: https://example.com/acme/billing"),
		"c.md", brief("repo: ../clone/"), "d.md", "**Repo:** billing\n\nWords.")
	expect(t, r.Problems, `b.md:2: this brief is for the repository "https://example.com/acme/billing"`)
	expect(t, r.Warnings, `d.md:1: this brief is for the repository "billing"`)
}

func TestATitleIsNoMarkOfATemplate(t *testing.T) {
	for goal, want := range map[string]string{
		"{\n \"id\": 1,\n \"title\": \"Add login\"\n}": "Add login",
		"{\n \"id\": 1\n}":                                    "name",
		"## 1. Tests\n- [ ] 1.1 Cover logout":                 "Cover logout",
		"1. Tests\nCover logout":                              "Cover logout",
		"# 7. Cover logout":                                   "Cover logout",
		"# Tasks: [FEATURE NAME]\n- [ ] T001 [P] Add a model": "Add a model",
		"**Describe the bug**\nIt crashes":                    "It crashes",
		"## Why\nIt is slow":                                  "It is slow",
		"Plan":                                                "Plan",
		"2.0 is broken":                                       "2.0 is broken",
	} {
		if got := (Brief{Name: "name", Goal: goal}).Title(); got != want {
			t.Errorf("the title of %q is %q, want %q", goal, got, want)
		}
	}
}

func TestOptionalBoxesKeepNoTaskOpen(t *testing.T) {
	for goal, want := range map[string]bool{"- [x] 1. A\n  - [ ]* 1.1 B": true, "- [ ]* 1. A": false, "- [x]* 1. A\n- [ ] 2. B": false} {
		if (&Draft{isFile: true, goal: goal}).isFinished() != want {
			t.Errorf("%q: finished is not %t", goal, want)
		}
	}
}

func TestAFolderThatHasOnlySubfolders(t *testing.T) {
	inFolder(t, "changes/a/task.md", "Do it.", "changes/archive/old/task.md", "Do it.")
	var said []notice.Notice
	drafts, err := Load(Input{Paths: []string{"changes/a", "changes/archive"}, OnSkip: func(n notice.Notice) { said = append(said, n) }})
	if err != nil || len(drafts) != 1 || !strings.Contains(fmt.Sprint(said), `"changes/archive"`) {
		t.Errorf("beside another it gives %d drafts, %v and %v", len(drafts), said, err)
	}
	if _, err := Load(Input{Paths: []string{"changes"}}); !errors.Is(err, ErrNoBriefs) || !strings.HasSuffix(apperr.Text(err), `: "changes/a"`) {
		t.Errorf("alone it gives %s", apperr.Text(err))
	}
}
