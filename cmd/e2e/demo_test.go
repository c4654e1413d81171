package e2e_test

import (
	"os"
	"testing"

	"github.com/wavedeck/wavedeck/internal/proc"
)

func TestDemoPlaysToTheEndAndLeavesNothing(t *testing.T) {
	w := newWorld(t)
	tmp := t.TempDir()
	doc := w.With("TMPDIR="+tmp).In(w.Tmp).JSON(exitOK, "demo")
	equal(w, "the wave", states(doc.Workers), "auth:landed cart:landed search:landed tax:landed")
	w.contains(doc.Stderr, "scripted", "blocked", "stalled", "back", "conflict", "--merge", "4 workers: 4 landed")
	left, _ := os.ReadDir(tmp)
	running, _ := proc.Tree{Token: "TMPDIR=" + tmp}.Find()
	_, err := os.Stat(w.Home)
	if len(left)+len(running) > 0 || err == nil {
		t.Fatalf("left behind: files %v, processes %v, state home %v", left, running, err == nil)
	}
}
