package app

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// Report publishes a report of the calling worker. fields.File is a path to read, or "-" for stdin.
// It needs no git, no socket, and no write access except to the reports folder.
func (s Session) Report(fields worker.ReportFields, stdin io.Reader) (worker.Report, error) {
	reports := s.reportsDir()
	if reports == "" {
		return worker.Report{}, apperr.Errorf("this is not inside a worker: WAVEDECK_REPORTS is not set").
			WithHint("only a dispatched worker reports")
	}
	if fields.File == "" {
		report, err := ledger.PublishReport(reports, fields, nil)
		if w := callingWorker(reports); err == nil && w != nil && w.Spec.Kind == worker.KindReader && fields.Status == worker.StatusDone {
			s.Notify.Warnf("this done has no findings; if you have any, report again with --file")
		}
		return report, err
	}
	body, err := readReportFile(fields.File, stdin, s.outputLimit(reports))
	if err != nil {
		return worker.Report{}, fmt.Errorf("--file %s: %w", fields.File, err)
	}
	report, err := ledger.PublishReport(reports, fields, []byte(body))
	if err == nil {
		_ = worktree.RemoveIfReportFile(fields.File) // the report is made, and git ignores that file
	}
	return report, err
}

// outputLimit returns the most bytes in a report's file. It is the default if the worker's record cannot be read.
func (s Session) outputLimit(reports string) int {
	if limit, err := strconv.Atoi(s.Getenv(workspace.OutputVariable)); err == nil {
		return limit
	}
	if w := callingWorker(reports); w != nil {
		return w.Spec.Output
	}
	return briefs.DefaultOutput
}

// callingWorker reads the worker that has this reports folder. It is nil if that cannot be done.
func callingWorker(reports string) *ledger.Worker {
	if dir, err := ledger.WorkerDirAt(filepath.Dir(reports)); err == nil || errors.Is(err, ledger.ErrOldFormat) {
		if w := dir.Load(); w.LoadErr == nil {
			return w
		}
	}
	return nil
}

func readReportFile(path string, stdin io.Reader, limit int) (body string, err error) {
	const what = "a report's file"
	if path == "-" {
		body, err = text.Read(stdin, limit, what)
	} else {
		body, err = text.ReadFile(path, limit, what)
	}
	if err == nil && len(body) > limit { // UTF-16 can grow as it is decoded
		err = &text.LimitError{What: what, Limit: limit}
	}
	return body, err
}
