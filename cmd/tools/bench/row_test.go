//go:build exhaustive

package main

import (
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

func TestOneRowRunsAndLeavesNothing(t *testing.T) {
	if _, err := exec.LookPath("tmux"); err != nil || runtime.GOOS != "linux" {
		t.Skip("needs Linux and tmux")
	}
	// Not t.TempDir, whose name would make the path of tmux's socket too long.
	tmp, err := os.MkdirTemp("", "")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", tmp)
	var out strings.Builder
	if err := run(t.Context(), &out, "", []string{"echo"}); err != nil {
		t.Error(err)
	}
	echoRow := regexp.MustCompile(`\| Key echo, attached \| [\d.]+ ms \| tmux: [\d.]+ ms \| [\d.]+x \|`)
	if !echoRow.MatchString(out.String()) {
		t.Errorf("no row in:\n%s", &out)
	}
	if err := os.Remove(tmp); err != nil {
		t.Error(err)
	}
}
