package shell

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestScripts(t *testing.T) {
	for command, want := range map[string]string{
		"sh ci.sh":                              "ci.sh",
		"./ci.sh --fast src/a.go":               "ci.sh",
		"go vet ./... &&bash -eo pipefail a.sh": "a.sh",
		"CI=1 timeout 10m tools/ci 2>&1 | tail": "tools/ci",
		`sh -c '. ./env.sh; "./my ci.sh"'`:      "my ci.sh",
		"(cd web && node check.js)":             "check.js,web/check.js",
		"if python3.12 -u t.py; then :; fi":     "t.py",
		`"$PWD/ci.sh"`:                          "ci.sh",
		"./ci.sh>log &> out/log":                "ci.sh",
		"timeout -s KILL 60 ./ci":               "ci",
		"env -u CI ./ci.py":                     "ci.py",
		"some-wrapper --now fast ci.sh":         "ci.sh",
		`"$(git rev-parse --show-toplevel)/ci"`: "ci",
		"uv run pylint ./app.py":                "",
		"shellcheck ./deploy.sh":                "",
		"sh < ci.sh":                            "ci.sh",
		"echo ok > out/result":                  "",
		"grep -q 'a; ./b' notes.txt":            "",
		"sh -n lib.sh; node --check app.js":     "",
		"python -m pytest tests/test_a.py":      "",
	} {
		got := Scripts(command, ".")
		if slices.Sort(got); strings.Join(got, ",") != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestAFilterHidesNoFailure(t *testing.T) {
	for command, want := range map[string]struct {
		passes bool
		output string
	}{
		"echo a | tail -1":                      {true, "a\n"},
		"(echo a; exit 3) 2>&1 | tail -20":      {false, "a\n"},
		"false | tee /dev/null | tail":          {false, ""},
		"true && false | cat && echo unreached": {false, ""},
		"true\nfalse | cat\necho unreached":     {false, ""},
		"(echo a; exit 1) | grep -v noise":      {false, "a\n"},
		"seq 1000000 | head -1":                 {true, "1\n"},
		"(seq 1000000; exit 1) | head -1":       {false, "1\n"},
		"yes | head -1":                         {true, "y\n"},
		"(echo error; exit 1) | grep -q error":  {true, ""},
		"echo a | grep -c b | tail -1":          {false, "0\n"},
		`test "$(false | tail -1)" = ""`:        {true, ""},
		"echo a | cat >/dev/null # | tail":      {true, ""},
	} {
		output, err := exec.Command("/bin/sh", "-ec", KeepFailures(command)).Output()
		if (err == nil) != want.passes || string(output) != want.output {
			t.Errorf("%s: printed %q, and ended with %v", command, output, err)
		}
	}
}

func FuzzCommands(f *testing.F) {
	f.Add(`cd a && sh -c './b "c d"' >e | tail`)
	f.Fuzz(func(t *testing.T, command string) {
		Scripts(command, ".")
		if parse(command) == nil && KeepFailures(command) != command {
			t.Errorf("%q does not parse, and was changed", command)
		}
	})
}
