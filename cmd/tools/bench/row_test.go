//go:build exhaustive

package main

import (
	"os"
	"os/exec"
	"path/filepath"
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
	t.Chdir("../../..") // it is run from the top of the checkout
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

func TestTheRealRepositoryAtASmallSize(t *testing.T) {
	if _, err := exec.LookPath("npm"); err != nil || runtime.GOOS != "linux" {
		t.Skip("needs Linux and npm")
	}
	var out strings.Builder
	b := &bench{ctx: t.Context(), out: &out, dir: t.TempDir(), bin: filepath.Join(t.TempDir(), "wavedeck")}
	if said, err := exec.Command("go", "build", "-o", b.bin, "../../wavedeck").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	err := b.runGroup(group{"real", func(b *bench) {
		p := b.realProject(realSize{tracked: 100, packages: 2, briefs: 6})
		p.compareWaves()
		p.compareWarm()
	}})
	if t.Log(&out); err != nil || strings.Count(out.String(), "\n") != 5 {
		t.Error("some rows are missing:", err)
	}
}
