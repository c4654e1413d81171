package scaffold

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/settings"
)

const workmux = "\ufeff" + `agent: claude
files:
  copy: ["<global>", ./.env*, ../secrets]
  symlink: [local.json, node_modules]
post_create:
  - "<global>"
  - cp "${WM_PROJECT_ROOT}/db" .
pre_merge: just check
pre_remove:
  - source env.sh && dropdb $WM_HANDLE
panes:
  - command: <agent> start
  - split: horizontal
  - command: lazygit
  - command: pnpm install && pnpm run dev
`

func TestImports(t *testing.T) {
	for want, files := range map[string][]string{
		`[cp "${WAVEDECK_MAIN}/db" . pnpm install] [just check] pnpm run dev ` +
			`[export WM_HANDLE="${PWD##*/}"; bash -ec 'source env.sh && dropdb $WM_HANDLE'] [.env* local.json] [../secrets node_modules]`: {
			".workmux.yaml", workmux, "local.json", "", "go.mod", "",
		},
		`[export CONDUCTOR_ROOT_PATH="$WAVEDECK_MAIN"; ./setup.sh] [go test ./...] vite --port $WAVEDECK_PORT [] [] []`: {
			"conductor.json", `{"scripts": {"setup": "./setup.sh", "run": "vite --port $CONDUCTOR_PORT", "archive": ""}}`,
			"setup.sh", "cp $CONDUCTOR_ROOT_PATH/.env .", "go.mod", "", ".workmux.yaml", "# all defaults\n",
		},
	} {
		for _, isAgreed := range []bool{true, false} {
			root := projectOf(t, files...)
			i, err := FindImport(root)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := Write(root, Options{Import: i, IsImportAgreed: isAgreed}); err != nil {
				t.Fatal(err)
			}
			s, err := settings.LoadUnapproved(root)
			globs, leftOut := i.Includes()
			got := fmt.Sprintf("%v %v %s %v %v %v", s.Setup, briefs.Defaults(s).Check, s.Dev, s.Teardown, globs, leftOut)
			if err != nil || isAgreed && got != want || !isAgreed && !strings.HasPrefix(got, "[] [go test ./...]  [] ") {
				t.Errorf("agreed %t: got %s, %v", isAgreed, got, err)
			}
			if !isAgreed && strings.Contains(project(root).read(Example), "just check") {
				t.Error("the example brief has a check that nobody has seen")
			}
		}
	}
}

func TestImportedInstallsThatComeFirstAreDeps(t *testing.T) {
	i, err := FindImport(projectOf(t, ".workmux.yaml", "post_create: [npm ci --silent, npm i --global, uv sync]"))
	if got := strings.Join(i.Lines(), "; "); err != nil || got != `deps = "npm ci --silent"; setup = ["npm i --global", "uv sync"]` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAFileThatCannotBeImportedNamesItself(t *testing.T) {
	for _, files := range [][]string{
		{"conductor.json", `{"scripts": `}, {"conductor.json", `{"scripts": {"setup": "a\u001b[2Kb"}}`}, {".workmux.yaml", "post_create: {a: b}"},
	} {
		if _, err := FindImport(projectOf(t, files...)); err == nil || !strings.HasPrefix(err.Error(), files[0]+": ") {
			t.Errorf("%q gives %v", files[1], err)
		}
	}
}

func TestWhatAPaneIsFor(t *testing.T) {
	for command, want := range map[string]string{
		"echo 'a && b: start in dev mode' && echo run dev && $SHELL": "[] []",
		"echo Starting; npm run dev":                                 "[] [echo Starting; npm run dev]",
		"(cd docs && bun install)":                                   "[(cd docs && bun install)] []",
		"cd server && npm ci --silent":                               "[cd server && npm ci --silent] []",
	} {
		i, err := parseImport(".workmux.yaml", fmt.Sprintf("panes: [{command: %q}]", command))
		if got := fmt.Sprint(i.setup, i.dev); err != nil || got != want {
			t.Errorf("%q gives %s, %v", command, got, err)
		}
	}
}

func TestWhatIsNotImportedDrawsAWarning(t *testing.T) {
	for want, files := range map[string][]string{
		"conductor.json has no command": {"conductor.json", `{"setup": {"script": "a.sh"}}`},
		`"<global>" stands for`:         {".workmux.yaml", workmux},
	} {
		if i, err := FindImport(projectOf(t, files...)); err != nil || !strings.Contains(fmt.Sprint(i.Warnings), want) {
			t.Errorf("%s gives %q, %v", files[0], i.Warnings, err)
		}
	}
}
