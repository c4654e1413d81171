package verify_test

import (
	"os"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

func TestABuildFolderGoesWithItsCheckout(t *testing.T) {
	t.Setenv("CARGO_TARGET_DIR", t.TempDir())
	const build = `mkdir -p "$CARGO_TARGET_DIR" && mkdir "$CARGO_TARGET_DIR/built" && echo "$CARGO_TARGET_DIR"`
	x := verifytest.New(t)
	w := x.DoneTask("w", task{Check: list(build + " && false")}, "n", "1")
	space, err := workspace.OfWorker(t.Context(), w.Load())
	x.Must(err)
	cmd, err := space.Command(t.Context(), workspace.Program{Argv: list("sh", "-c", build)})
	x.Must(err)
	ofWorker, err := cmd.Output()
	x.Must(err)

	v := w.Verify()
	x.Must(workspace.RemoveCaches(w.Load()))
	for _, dir := range list(strings.TrimSpace(string(ofWorker)), v.Output) {
		if _, err := os.Stat(dir); !strings.HasPrefix(dir, w.Path()) || err == nil {
			t.Errorf("%q: %v", dir, err)
		}
	}
}
