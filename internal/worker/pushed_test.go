package worker_test

import (
	"testing"

	is "github.com/wavedeck/wavedeck/internal/testkit/workertest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestAFailureOfCIIsSentAgainOnlyIfItsRoundWasCutShort(t *testing.T) {
	for name, test := range map[string]struct {
		steps []is.Step
		want  bool
	}{
		"it answered":   {[]is.Step{is.Accepted}, false},
		"it was killed": {[]is.Step{is.Working, is.Queued(worker.MessageSend), is.Accepted}, true},
	} {
		w := is.New(1, "w", is.Accepted)
		w.Spec.Attempts = 5
		w.Pushed = &worker.Pushed{Pull: &worker.PullRequest{Head: "abc", CI: worker.CI{Checks: worker.ChecksFail, Failed: []worker.FailedJob{{Name: "test"}}}}}
		w.Told = []string{w.CIKey("test")}
		if got := len(is.After(is.After(w, is.Queued(worker.MessageRework)), test.steps...).FailuresToHear()) > 0; got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
