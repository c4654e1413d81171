package panes

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

// Report publishes a report of the worker that this process runs in. Slots.File is a path to read, or "-" for stdin.
// It needs no git, no socket and no write access but to the reports folder.
func Report(s ledger.ReportFields, stdin io.Reader) (ledger.Report, error) {
	dir := os.Getenv("WAVEDECK_REPORTS")
	if dir == "" {
		return ledger.Report{}, apperr.Errorf("this is not inside a worker: WAVEDECK_REPORTS is not set").
			WithHint("only a dispatched worker reports")
	}
	if s.File == "" {
		return ledger.PublishReport(dir, s, nil)
	}
	limit := briefs.DefaultOutput
	if ref, err := ledger.WorkerDirAt(filepath.Dir(dir)); err == nil {
		if w := ref.Load(); w.LoadErr == nil {
			limit = w.Spec.Output
		}
	}
	const what = "a report's file"
	var body string
	var err error
	if s.File == "-" {
		body, err = text.Read(stdin, limit, what)
	} else {
		body, err = text.ReadFile(s.File, limit, what)
	}
	if err == nil && len(body) > limit { // UTF-16 can grow as it is decoded
		err = &text.LimitError{What: what, Limit: limit}
	}
	if err != nil {
		return ledger.Report{}, fmt.Errorf("--file %s: %w", s.File, err)
	}
	return ledger.PublishReport(dir, s, []byte(body))
}
