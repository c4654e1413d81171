package app

import (
	"errors"
	"fmt"
	"io/fs"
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

// Report publishes a report of the calling worker. fields.File is a path to read, or "-" for stdin. A report with an id
// counts once, however often it is made. It needs no git, no socket, and no write access except to the reports folder.
func (s Session) Report(fields worker.ReportFields, id string, files text.Files) (report worker.Report, err error) {
	reports := s.reportsDir()
	if reports == "" {
		return worker.Report{}, apperr.Errorf("this is not inside a worker: WAVEDECK_REPORTS is not set").
			WithHint("only a dispatched worker reports")
	}
	var longer []byte
	if fields.File != "" {
		body, err := readReportFile(fields.File, files, s.outputLimit(reports))
		switch {
		case err == nil:
			longer = []byte(body)
		case id == "" || !errors.Is(err, fs.ErrNotExist) || !ledger.HasReportID(reports, id): // the first try may have removed it
			return worker.Report{}, fmt.Errorf("--file %s: %w", fields.File, err)
		}
	}
	isRepeat := false
	if id == "" {
		report, err = ledger.PublishReport(reports, fields, longer)
	} else {
		report, isRepeat, err = ledger.PublishReportOnce(reports, id, fields, longer)
	}
	if err != nil {
		return report, err
	}
	if isRepeat {
		s.Notify.Progressf("the report with the id %s was made before, and counts once; a new report needs a new id", text.Quote(id))
	}
	if fields.File != "" {
		_ = worktree.RemoveIfReportFile(fields.File) // the report is made, and git ignores that file
	} else if w := callingWorker(reports); w != nil && w.Spec.Kind == worker.KindReader && report.Status == worker.StatusDone {
		s.Notify.Warnf("this done has no findings; if you have any, report again with --file")
	}
	return report, nil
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

func readReportFile(path string, files text.Files, limit int) (string, error) {
	const what = "a report's file"
	body, err := files.Read(path, limit, what)
	if err == nil && len(body) > limit { // UTF-16 can grow as it is decoded
		err = &text.LimitError{What: what, Limit: limit}
	}
	return body, err
}
