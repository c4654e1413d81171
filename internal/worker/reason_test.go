package worker_test

import (
	"testing"

	is "github.com/wavedeck/wavedeck/internal/testkit/workertest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestAHostThatRecordedNoEndIsExplainedByItsMachine(t *testing.T) {
	for lost, want := range map[string]string{"": "its host was killed", "Evicted": "Evicted"} {
		w := is.New(1, "w", is.Working)
		w.Live, w.Placement = false, &worker.Placement{Machine: "cluster", Lost: lost}
		if got := w.EndReason(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
