package verify_test

import (
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestWorkBehindALandingIsCheckedOnTheBaseThatItLeaves(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w := x.DoneTask("w", task{Check: list("test -e landed")}, "n", "new")
	ahead, ended := make(chan struct{}), make(chan error, 1)
	var v *worker.Verdict
	go func() {
		var err error
		v, err = verify.Run(t.Context(), w.Load(), verify.Options{Ahead: ahead})
		ended <- err
	}()
	for x.User.Git("for-each-ref", "refs/wavedeck/snapshots") == "" {
		select {
		case err := <-ended:
			t.Fatalf("it did not wait: %v", err)
		case <-time.After(10 * time.Millisecond):
		}
	}
	x.User.Commit("Land the work ahead", "landed", "")
	close(ahead)
	if x.Must(<-ended); v.Result != worker.Pass {
		t.Errorf("the verdict is %s: %s", v.Result, v.Problem())
	}
}
