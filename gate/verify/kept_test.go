package verify_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestAPassOfTheOlderReleaseIsNotTrusted(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	checks := list("grep -q right n")
	w := x.DoneTask("w", task{Check: checks}, "n", "wrong")
	found := w.Verify()
	x.Must(os.RemoveAll(w.Path("verdicts")))

	// This is how that release made the key for the same work, with no setup, globs or hooks.
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", [][]string{
		{found.Tree, found.Onto, found.Merged, "0s", ""}, checks, nil, nil, nil, nil,
		{"pass" + found.Steps[0].Detail, "pass", "pass"}, nil,
	}))
	keepPass := func(key string) {
		x.Must(w.KeepVerdict(&worker.Verdict{Key: key, Result: worker.Pass, Merged: found.Merged, CheckedAt: time.Now()}))
	}
	keepPass(fmt.Sprintf("%x", sum[:12]))
	if v := w.Verify(); v.Result != worker.Fail || v.Kept {
		t.Errorf("with the older release's pass, the verdict is %s, kept: %t", v.Result, v.Kept)
	}
	keepPass(found.Key)
	if v := w.Verify(); v.Result != worker.Pass || !v.Kept {
		t.Errorf("with this release's pass, the verdict is %s, kept: %t", v.Result, v.Kept)
	}
}
