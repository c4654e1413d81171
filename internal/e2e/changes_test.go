package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestChangesTellOfOverlapsAndStaleness(t *testing.T) {
	w := newWorld(t, "f", "old\n")
	w.plain("a", "echo a >f; "+done, "--check", "true")
	w.plain("b", "echo b >f; "+done)
	w.gate(0, "released", "--all")
	w.JSON(0, "verify", "a")
	if out := w.Start("ls", "--changes").Expect(0).Stdout; strings.Contains(out, "stale") ||
		!strings.Contains(out, `+1 -1, overlaps b in "f"`) || !strings.Contains(out, `+1 -1, overlaps a in "f"`) {
		t.Error(out)
	}
	w.must(os.WriteFile(filepath.Join(w.Worker("a").Worktree(), "g"), []byte("new\n"), 0o600))
	if out := w.Start("ls", "--changes").Expect(0).Stdout; !strings.Contains(out, "stale") || !strings.Contains(out, "+2 -1") {
		t.Error(out)
	}
}
