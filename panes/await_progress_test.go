package panes

import (
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/testkit/workertest"
)

func TestALongStepOfSetupIsToldOfAgain(t *testing.T) {
	var told []string
	wait := messageWait{notify: func(n notice.Notice) { told = append(told, n.String()) }}
	began, w := time.Now(), (&ledger.Ledger{}).WorkerOf(workertest.New(1, "a", workertest.Working))
	w.Launch.Detail, w.Launch.Since = "running deps", began
	for seconds := range 15 {
		wait.tellOfSetup(w, began.Add(time.Duration(seconds)*time.Second))
	}
	if got := strings.Join(told, "; "); got != `a: running deps; a: running deps, for 10s: "wavedeck attach a" shows it` {
		t.Error(got)
	}
}
