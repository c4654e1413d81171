//go:build tools

package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

func TestToolsAcceptTheUnitAndTheWorkflow(t *testing.T) {
	w := newWorld(t)
	page := pages(t)["../../docs/issues.md"]
	unit, workflow := fences(page, "ini")[0], fences(page, "yaml")[0]

	w.must(os.MkdirAll(filepath.Join(w.Tmp, "go/bin"), 0o700))
	w.must(os.Symlink(w.Bin, filepath.Join(w.Tmp, "go/bin/wavedeck")))
	w.must(os.Chmod(w.File("wavedeck.service", unit), 0o600))
	for _, call := range [][]string{
		{"systemd-analyze", "--user", "verify", filepath.Join(w.Tmp, "wavedeck.service")},
		{"actionlint", w.File("wavedeck.yml", workflow)},
	} {
		cmd := exec.Command(call[0], call[1:]...)
		cmd.Env = append(w.Env, "HOME="+w.Tmp, "XDG_RUNTIME_DIR="+w.Tmp)
		if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 { // systemd only warns of an unknown key
			t.Errorf("%s: %v\n%s", call[0], err, out)
		}
	}

	commands := regexp.MustCompile(`(?m)(?:^ +|/bin/)wavedeck ([^|\n]*)`).FindAllStringSubmatch(unit+workflow, -1)
	equal(w, "commands", len(commands), 4)
	for _, command := range commands {
		w.must(parse(command[1]))
	}
}
