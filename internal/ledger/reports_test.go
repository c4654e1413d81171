package ledger

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestADoneReportNeverWinsATie(t *testing.T) {
	t.Parallel()
	for _, names := range []struct{ done, blocked string }{
		{"a.json", "b.json"},
		{"b.json", "a.json"},
		{"z.json", ownPrefix + "1-1.json"},
		{ownPrefix + "1-1.json", "A.json"},
	} {
		w := file(t, newLedger(t), 1, "w")
		typeNext(t, w)
		now := time.Now()
		for name, status := range map[string]string{names.done: "done", names.blocked: "blocked"} {
			path := filepath.Join(w.ReportsDir(), name)
			must(t, os.WriteFile(path, []byte(`{"status": "`+status+`", "note": "x"}`), 0o600))
			must(t, os.Chtimes(path, now, now))
		}
		if got := w.Load().Final().Status; got != worker.StatusBlocked {
			t.Errorf("with %+v the report is %s", names, got)
		}
	}
}
