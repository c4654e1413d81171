//go:build exhaustive

// These tests build the product as a release does, which shares no cache with the other tests.

package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/cmd/tools/release/binary"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

func TestArchiveWorksOutsideTheCheckout(t *testing.T) {
	out, elsewhere := t.TempDir(), t.TempDir()
	if _, err := (release{"1.2.3", out, []platform{{runtime.GOOS, runtime.GOARCH}}}).build(t.Context()); err != nil {
		t.Fatal(err)
	}
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir()}
	env = append(env, clitest.Sweep(t)...)
	run := func(argv ...string) string {
		t.Helper()
		c := exec.Command(argv[0], argv[1:]...)
		c.Dir, c.Env = elsewhere, env
		said, err := c.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s", argv, err, said)
		}
		return string(said)
	}
	read := func(path ...string) string {
		t.Helper()
		data, err := os.ReadFile(filepath.Join(path...))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	has := func(what, text, want string) {
		t.Helper()
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %q:\n%s", what, want, text)
		}
	}

	name := fmt.Sprintf("wavedeck_1.2.3_%s_%s", runtime.GOOS, runtime.GOARCH)
	sum := sha256.Sum256([]byte(read(out, name+".tar.gz")))
	has("checksums.txt", read(out, "checksums.txt"), fmt.Sprintf("%x  %s.tar.gz\n", sum, name))
	run("tar", "-xzf", filepath.Join(out, name+".tar.gz"))
	for file, want := range map[string]string{
		"LICENSE": "Copyright", "README.md": "wavedeck", "docs/briefs.md": "brief",
		"man/man1/wavedeck.1":        "wavedeck 1.2.3",
		"man/man1/wavedeck-attach.1": `ctrl+\\`,
		"man/man1/wavedeck-gate.1":   "require-pr",
		"completions/wavedeck.bash":  "__complete",
		"completions/_wavedeck":      "#compdef",
		"completions/wavedeck.fish":  "complete -c wavedeck",
	} {
		has(file, read(elsewhere, name, file), want)
	}
	bin := filepath.Join(elsewhere, name, "wavedeck")
	has("--version", run(bin, "--version"), "1.2.3")
	has("the demo", run(bin, "demo", "--headless"), "landed")
}

func TestProductLinksNoManualGenerator(t *testing.T) {
	deps, err := output("go", "list", "-deps", binary.Module+"/cmd/wavedeck")
	if err != nil || !strings.Contains(deps, "spf13/cobra") || strings.Contains(deps, "cobra/doc") {
		t.Errorf("%v\n%s", err, deps)
	}
}

func TestAVersionThatIsAPathOrAFlagIsRefused(t *testing.T) {
	for _, version := range []string{"../1", "1 -X a=b", "-1"} {
		_, err := release{version: version, out: t.TempDir()}.build(t.Context())
		if err == nil || !strings.Contains(err.Error(), "version") {
			t.Errorf("%q: %v", version, err)
		}
	}
}
