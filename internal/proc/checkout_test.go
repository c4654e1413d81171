package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// twoCheckouts are a main checkout and another. In each, a source file says which checkout it is in.
type twoCheckouts struct {
	Checkout
	t   *testing.T
	top string
}

var sourceFiles = map[string]string{
	"src/till/__init__.py": "print('WHERE')",
	"packages/a/index.js":  "WHERE",
	"bin/tool":             "#!/bin/sh\necho WHERE",
	"pyproject.toml":       "",
	"go.mod":               "module example.com/WHERE\n",
}

func newCheckouts(t *testing.T) twoCheckouts {
	top := resolve(t.TempDir())
	c := twoCheckouts{t: t, top: top, Checkout: Checkout{
		Dir: top + "/own", Main: top + "/my main", GitDir: top + "/my main/.git", Scratch: top + "/state dir",
	}}
	tracked := []string{"src/gone.py", "bin/gone", "committed-link"}
	for name, content := range sourceFiles {
		tracked = append(tracked, name)
		c.must(replaceFile(filepath.Join(c.Main, name), strings.ReplaceAll(content, "WHERE", "main"), 0o777))
		c.must(replaceFile(filepath.Join(c.Dir, name), strings.ReplaceAll(content, "WHERE", "own"), 0o777))
	}
	c.Tracked = func() ([]string, error) { return tracked, nil }
	c.sh(`mkdir -p .git/worktrees/w "$TOP/other"; echo "gitdir: $MAIN/.git/worktrees/w" >"$TOP/other/.git"
		ln -s "$MAIN" "$TOP/alias"; touch src/gone.py key.json; cp bin/tool bin/gone; cp bin/tool bin/installed
		mkdir -p node_modules/@x node_modules/dep node_modules/.bin; echo dep >node_modules/dep/index.js
		ln -s ../../packages/a node_modules/@x/a; ln -s ../../bin/tool node_modules/.bin/cli`)
	return c
}

func (c twoCheckouts) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// sh runs a script in the main checkout.
func (c twoCheckouts) sh(script string) string {
	c.t.Helper()
	vars := append(os.Environ(), "TOP="+c.top, "MAIN="+c.Main, "OWN="+c.Dir)
	return c.run(Env{Dir: c.Main, Vars: vars}, "sh", "-ec", script)
}

func (c twoCheckouts) run(env Env, argv ...string) string {
	c.t.Helper()
	out, err := env.Command(argv).CombinedOutput()
	if err != nil {
		c.t.Fatalf("%q: %v\n%s", argv, err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

func (c twoCheckouts) expand(s string) string {
	return strings.NewReplacer("$TOP", c.top, "$MAIN", c.Main, "$OWN", c.Dir, "$SYSTEM", "/usr/bin:/bin").Replace(s)
}

func (c twoCheckouts) env(inherited ...string) Env {
	c.t.Helper()
	vars := []string{"PATH=/usr/bin:/bin", "HOME=" + c.top}
	for _, entry := range inherited {
		vars = append(vars, c.expand(entry))
	}
	env, err := c.Env(c.t.Context(), vars)
	c.must(err)
	return env
}

func TestVariablesLeadToTheOwnCheckout(t *testing.T) {
	t.Parallel()
	c := newCheckouts(t)
	for entry, want := range map[string]string{
		"PYTHONPATH=$MAIN/src:/opt/lib::rel":       "$OWN/src:/opt/lib::rel",
		"PYTHONPATH=$TOP/alias/src":                "$OWN/src",
		"PYTHONPATH=$TOP/other/src":                "$OWN/src",
		"ROOT=$MAIN":                               "$OWN",
		"ROOT=$MAIN/":                              "$OWN/",
		"NODE_OPTIONS=-r $MAIN/bin/tool --inspect": "-r $OWN/bin/tool --inspect",
		"CFLAGS=-O2 -I$MAIN/src -g":                "-O2 -I$OWN/src -g",
		"URL=file://$MAIN/src":                     "file://$OWN/src",
		"GIT_DIR=$MAIN/.git":                       "",
		"CLAUDE_CODE_MESSAGING_TOKEN=x":            "",
		"AGENT=1":                                  "",
		"AGENT=smith":                              "smith",
		"KEY=$MAIN/key.json":                       "$MAIN/key.json",
		"NEIGHBOUR=$MAIN-2/src":                    "$MAIN-2/src",
		"HOME=$MAIN":                               "$MAIN",
	} {
		name, _, _ := strings.Cut(entry, "=")
		if got := c.env(entry).Get(name); got != c.expand(want) {
			t.Errorf("%s became %q, want %q", entry, got, c.expand(want))
		}
	}
}

func TestProgramsUseTheOwnCheckout(t *testing.T) {
	t.Parallel()
	const readPackages = "cat node_modules/@x/a/index.js; echo; cat node_modules/dep/index.js; node_modules/.bin/cli"
	for name, test := range map[string]struct{ prepare, variable, script, want string }{
		"a script on PATH":           {"", "PATH=$MAIN/bin:$SYSTEM", "tool", "own"},
		"a deleted script on PATH":   {"", "PATH=$MAIN/bin:$SYSTEM", "command -v gone || echo absent", "absent"},
		"an installed tool on PATH":  {"", "PATH=$MAIN/bin:$SYSTEM", "installed", "main"},
		"a workspace's tool on PATH": {"", "PATH=$MAIN/node_modules/.bin:$SYSTEM", "cli", "own"},
		"NODE_PATH":                  {"", "NODE_PATH=$MAIN/node_modules", `cat "${NODE_PATH#*:}/@x/a/index.js"`, "own"},
		"linked node_modules":        {`ln -s "$MAIN/node_modules" "$OWN"`, "", readPackages, "own dep own"},
		"copied node_modules with an absolute link": {
			`ln -sfn "$MAIN/packages/a" node_modules/@x/a; cp -RP node_modules "$OWN"`, "", readPackages, "own dep own",
		},
		"a link to an untracked file": {`echo secret >.env; ln -s "$MAIN/.env" "$OWN"`, "", "cat .env", "secret"},
		"an untracked go.work": {
			`printf 'go 1.21\nuse .\n' >go.work`, "GOWORK=$MAIN/go.work", `grep -c "use $PWD$" "$GOWORK"`, "1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCheckouts(t)
			c.sh(test.prepare)
			c.env(test.variable) // it runs before each command, so a second call must do no harm
			env := c.env(test.variable)
			if got := c.run(env, "sh", "-c", test.script); got != test.want || len(env.Leaks) > 0 {
				t.Errorf("got %q, want %q; leaks %q", got, test.want, env.Leaks)
			}
			if got := c.sh("cat node_modules/@x/a/index.js"); got != "main" {
				t.Errorf("the main checkout's link now leads to %q", got)
			}
		})
	}
}

func TestACommittedLinkIsALeakAndStays(t *testing.T) {
	t.Parallel()
	c := newCheckouts(t)
	c.sh(`ln -s "$MAIN/src" "$OWN/committed-link"`)
	leaks := c.env().Leaks
	target, _ := os.Readlink(c.Dir + "/committed-link")
	if len(leaks) != 1 || !strings.Contains(leaks[0], "committed-link") || target != c.Main+"/src" {
		t.Fatalf("leaks %q, link to %q", leaks, target)
	}
}

func needPython(t *testing.T) {
	if exec.Command("/usr/bin/python3", "-c", "import venv").Run() != nil {
		t.Skip("no /usr/bin/python3 with venv")
	}
}

func TestEditableInstallsImportTheOwnCheckout(t *testing.T) {
	t.Parallel()
	needPython(t)
	const makeVenv = `/usr/bin/python3 -m venv --without-pip "$V"; S=$(echo "$V"/lib/python3*/site-packages)
		echo 'print("dep")' >"$S/dep.py"
		printf '#!%s/bin/python\nimport dep, till, importlib.util as u\nprint(u.find_spec("gone"))' "$V" >"$V/bin/runner"
		chmod +x "$V/bin/runner"
	`
	const pathFile = `echo "$MAIN/src" >"$S/till.pth";`
	const finder = `echo 'import __editable___till_finder' >"$S/till.pth"; cat >"$S/__editable___till_finder.py" <<END
import sys, importlib.util as u
MAPPING = {'till': '$MAIN/src/till'}
class Finder:
    def find_spec(name, path=None, target=None):
        return u.spec_from_file_location(name, MAPPING[name] + '/__init__.py') if name in MAPPING else None
sys.meta_path.append(Finder)
END`
	const inMain = "$TOP/alias/.venv" // a #! line cannot hold the space in $MAIN
	for name, test := range map[string]struct{ venv, install, runner string }{
		"a path file":          {inMain, pathFile, "runner"},
		"a relative path file": {inMain, `echo ../../../../src >"$S/till.pth"`, "runner"},
		"a finder":             {inMain, finder, "runner"},
		"kept elsewhere":       {"$TOP/venv", pathFile, "runner"},
		"linked":               {inMain, pathFile + `ln -s "$V" "$OWN"`, ".venv/bin/runner"},
		"copied":               {inMain, pathFile + `cp -RP "$V" "$OWN"`, ".venv/bin/runner"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCheckouts(t)
			c.sh(`V="` + test.venv + `"; ` + makeVenv + test.install)
			active := []string{"VIRTUAL_ENV=" + test.venv, "PATH=" + test.venv + "/bin:$SYSTEM"}
			c.env(active...)
			env := c.env(active...)
			if got := c.run(env, test.runner); got != "dep own None" || len(env.Leaks) > 0 {
				t.Errorf("got %q; leaks %q", got, env.Leaks)
			}
			if got := c.sh(`"` + test.venv + `/bin/python" -c "import till"`); got != "main" {
				t.Errorf("the user's virtualenv now imports %q", got)
			}
		})
	}
}

func TestAnEditableInstallOutsideAVirtualenvIsALeak(t *testing.T) {
	t.Parallel()
	needPython(t)
	c := newCheckouts(t)
	c.sh(`S=$(HOME=$TOP /usr/bin/python3 -m site --user-site); mkdir -p "$S"; echo "$MAIN/src" >"$S/till.pth"`)
	if leaks := c.env().Leaks; len(leaks) != 1 || !strings.Contains(leaks[0], "till.pth") {
		t.Fatalf("leaks %q", leaks)
	}
}
