package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

var (
	savedFile    = regexp.MustCompile("(?ms)`([\\w.]+)`:\n\n```markdown\n(.*?)^```$")
	consoleBlock = regexp.MustCompile("(?ms)^```console\n.*?^```$")

	// varying matches what differs between runs: commit and folder ids, durations, and the padding of columns.
	varying = regexp.MustCompile(`\b[0-9a-f]{7,40}\b|\b[\d.]+(ms|s|m)\b|  +`)
	spaces  = regexp.MustCompile(`[ _]+`)
)

// sleepShim stands in for the tutorial's "sleep". An agent pauses until a gate is running, however slow the machine is.
const sleepShim = `#!/bin/sh
until [ -e "$T/gating" ]; do %q 0.05; done
`

// The test saves the tutorial's briefs, runs each "$ " line of its console blocks, and compares the output.
func TestTheTutorialShowsRealOutput(t *testing.T) {
	const path = "../../docs/tutorial.md"
	w := newWorld(t)
	w.Dir = filepath.Join(w.Tmp, "shop")
	w.Repo = gittest.At(t, w.Dir)
	w.File("shim/sleep", fmt.Sprintf(sleepShim, filepath.Join(filepath.Dir(clitest.Bin), "sleep")))
	w.Env = append(w.Env, "PATH="+w.Tmp+"/shim:"+os.Getenv("PATH"))

	page := pages(t)[path]
	for _, file := range savedFile.FindAllStringSubmatch(page, -1) {
		w.File("shop/"+file[1], file[2])
	}
	commands := 0
	replayed := consoleBlock.ReplaceAllStringFunc(page, func(block string) string {
		session := "```console\n"
		for line := range strings.Lines(block) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				session += line + w.tutorialOutput(command)
				commands++
			}
		}
		return session + "```"
	})
	equal(w, "the page has commands", commands > 0, true)
	equal(w, "what landed", w.Repo.Git("show", "main:price.txt"), "5 EUR")

	if *update {
		w.must(os.WriteFile(path, []byte(replayed), 0o644))
	} else if changes := diff.Diff(path, withoutVarying(page), "this build", withoutVarying(replayed)); changes != nil {
		t.Fatalf("the tutorial is out of date; run this test with -update\n%s", changes)
	}
}

func withoutVarying(text string) []byte {
	return spaces.ReplaceAll(varying.ReplaceAll([]byte(text), []byte("_")), []byte(" "))
}

// tutorialOutput runs one command, and returns what a terminal would show, with the paths of an ordinary user.
func (w world) tutorialOutput(command string) string {
	if strings.HasPrefix(command, "wavedeck gate") {
		gating := w.File("gating", "")
		defer func() {
			workers, err := w.Ledger().List()
			w.must(err)
			for _, worker := range workers {
				w.idle(worker.Name)
			}
			w.must(os.Remove(gating))
		}()
	}
	shell := exec.Command("sh", "-c", command)
	shell.Dir, shell.Env = w.Dir, w.Env
	output, err := shell.CombinedOutput()
	if shell.ProcessState == nil {
		w.T.Fatal(err)
	}
	if code := shell.ProcessState.ExitCode(); code != exitOK {
		output = fmt.Appendf(output, "[exit %d]\n", code)
	}
	return strings.NewReplacer(w.Home, "~/.local/state/wavedeck", w.Dir, "~/shop").Replace(string(output))
}
