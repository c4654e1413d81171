package scaffold

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/skills"
)

func projectOf(t *testing.T, files ...string) string {
	root := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", root)
	for pair := range slices.Chunk(files, 2) {
		path := filepath.Join(root, pair[0])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(pair[1]), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestProposals(t *testing.T) {
	const tested = "\ufeff" + `{"scripts": {"test": "jest"}}`
	for want, files := range map[string][]string{
		"[] [] []":                                        nil,
		"[] [] [go test ./...]":                           {"go.mod", "", "Makefile", "test := x\n# test: y\nall:\n\ttest: z\n"},
		"[] [] [make test]":                               {"go.mod", "", "Makefile", ".PHONY: test\r\nlint test: all\r\n"},
		"[npm ci] [] [npm test cargo test]":               {"package.json", tested, "package-lock.json", "", "Cargo.toml", ""},
		"[pnpm install --frozen-lockfile] [] [pnpm test]": {"package.json", tested, "pnpm-lock.yaml", ""},
		"[yarn install --frozen-lockfile] [] []":          {"package.json", `{"scripts": {"test": "echo Error: no test specified"}}`, "yarn.lock", ""},
		"[uv sync --frozen] [] [uv run pytest]":           {"pyproject.toml", "", "uv.lock", ""},
		"[] [npm ci] []":                                  {"package.json", "{}", "package-lock.json", "", "apps/db/package.json", `{"scripts": {"postinstall": "prisma generate"}}`},
		"[npm ci] [] []":                                  {"package.json", `{"scripts": {"prepare": "husky"}}`, "package-lock.json", "", "node_modules/a/package.json", `{"scripts": {"install": "make"}}`},
		"[] [uv sync --frozen] [uv run pytest]":           {"pyproject.toml", "build-backend = 'maturin'", "uv.lock", ""},
		"[] [poetry install] [poetry run pytest]":         {"poetry.lock", ""},
		"[] [] [python3 -m pytest]":                       {"pyproject.toml", ""},
	} {
		root := projectOf(t, files...)
		if _, err := Write(root, Options{}); err != nil {
			t.Fatal(err)
		}
		var s settings.Settings
		path := filepath.Join(root, settings.FileName)
		doc, _ := os.ReadFile(path)
		if err := s.Merge(path, string(doc)); err != nil {
			t.Fatal(err)
		}
		drafts, _ := briefs.Load(briefs.Input{Paths: []string{filepath.Join(root, Example)}, Prompt: "Another"})
		r := briefs.Preflight(drafts, briefs.RepoState{Root: root, Settings: s})
		if r.Err() != nil {
			t.Fatal(r.Err())
		}
		if got := fmt.Sprint(s.Deps.Commands, s.Setup, r.Briefs[1].Check); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestCommentedSettingsAreValid(t *testing.T) {
	doc := regexp.MustCompile(`(?m)^# ([a-z-]+ = |\[)`).ReplaceAllString(settingsText(nil, nil, nil, Options{}), "$1")
	var s settings.Settings
	if err := s.Merge("f", doc); err != nil || !s.Strict || len(s.Weights) != 1 {
		t.Fatalf("%+v, %v", s, err)
	}
	s.Context = ""
	if err := briefs.CheckSettings(s); err != nil {
		t.Error(err)
	}
}

func TestNothingIsOverwritten(t *testing.T) {
	root := projectOf(t, settings.FileName, "# mine")
	done, err := Write(root, Options{})
	if b, _ := os.ReadFile(filepath.Join(root, settings.FileName)); err != nil || string(b) != "# mine" || done[0].Status != skills.Kept || done[1].Status != skills.Created {
		t.Errorf("%q, %v, %v", b, done, err)
	}
}
