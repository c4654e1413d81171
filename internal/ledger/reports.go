package ledger

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/worker"
)

const (
	ownPrefix = "_wavedeck-" // starts the name of each file that PublishReport writes
	maxReport = 16 << 10
)

func isReportName(name string) bool {
	return name[0] != '.' && strings.EqualFold(filepath.Ext(name), ".json")
}

func (d WorkerDir) archiveDir(round int) string { return d.Path("rounds", strconv.Itoa(round)) }

// readReports reads the reports of the round that owns the reports folder.
func (w *Worker) readReports() {
	w.Reports, w.Malformed = w.scanReports(w.LastOpened(), w.Spec.Output)
	w.MarkPlans(w.LastOpened(), w.Reports)
}

// scanReports reads the reports of the round that owns the reports folder, oldest first. It reads that folder
// before the archive, so a file that archiveReports is moving is seen at least once.
func (d WorkerDir) scanReports(round int, fileLimit int) (reports []worker.Report, bad []worker.Malformed) {
	dirs := []string{d.ReportsDir(), d.archiveDir(round)}
	for _, dir := range dirs {
		names, err := readNames(dir)
		if err != nil {
			bad = append(bad, worker.Malformed{Path: dir, Reason: err.Error()})
		}
		for _, name := range names {
			if !isReportName(name) {
				continue
			}
			path := filepath.Join(dir, name)
			report, err := readReport(path)
			if err == nil && report.File != "" {
				err = locateFile(&report, dirs, fileLimit)
			}
			switch {
			case err == nil:
				report.ID = reportID(round, name, report.At)
				report.Name = name
				report.Archived = dir != d.ReportsDir()
				reports = append(reports, report)
			case !errors.Is(err, fs.ErrNotExist):
				reason, _, _ := strings.Cut(err.Error(), "\n")
				bad = append(bad, worker.Malformed{Path: path, Reason: reason, At: report.At})
			}
		}
	}
	d.maskNotes(reports)
	slices.SortFunc(reports, compareReports)
	return slices.CompactFunc(reports, func(a, b worker.Report) bool { return a.ID == b.ID }), bad
}

// compareReports orders reports from the oldest to the newest.
func compareReports(a, b worker.Report) int {
	return cmp.Or(a.At.Compare(b.At), cmp.Compare(tieRank(a), tieRank(b)), cmp.Compare(a.ID, b.ID))
}

// tieRank orders reports whose files have the same time. The names of wavedeck's own reports give their true order.
// The order of a report that a worker wrote itself is unknown, so a done counts as the oldest and any other status as
// the newest. A gate then never releases on a done that may have been withdrawn.
func tieRank(r worker.Report) int {
	switch {
	case strings.HasPrefix(r.Name, ownPrefix):
		return 0
	case r.Status == worker.StatusDone:
		return -1
	}
	return 1
}

// reportID includes the file's time only for a name that a worker may write twice. The ID of wavedeck's own reports
// therefore stays the same when the state folder is copied.
func reportID(round int, name string, at time.Time) string {
	if strings.HasPrefix(name, ownPrefix) {
		return fmt.Sprintf("%d-%s", round, name)
	}
	return fmt.Sprintf("%d-%s-%d", round, name, at.UnixNano())
}

// openRegular opens a file that a worker made. It refuses a pipe, a link and a file of more than limit bytes.
func openRegular(path string, limit int) (*os.File, fs.FileInfo, error) {
	notRegular := errors.New("it is not a regular file")
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if errors.Is(err, syscall.ELOOP) {
		return nil, nil, notRegular
	} else if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	switch {
	case err != nil: // returned below
	case !info.Mode().IsRegular():
		err = notRegular
	case info.Size() > int64(limit):
		err = fmt.Errorf("it has %d bytes, and the limit is %d KiB", info.Size(), limit>>10)
	default:
		return f, info, nil
	}
	f.Close()
	return nil, nil, err
}

func readReport(path string) (worker.Report, error) {
	f, info, err := openRegular(path, maxReport)
	if err != nil {
		return worker.Report{}, err
	}
	defer f.Close()
	data := make([]byte, info.Size())
	report := worker.Report{At: info.ModTime()}
	if _, err := io.ReadFull(f, data); err != nil {
		return report, err
	}
	report.ReportFields, err = parseReportFields(data)
	return report, err
}

func parseReportFields(data []byte) (s worker.ReportFields, err error) {
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return s, err
	}
	err = json.Unmarshal(data, &s)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return s, fmt.Errorf("%s cannot be a JSON %s", cmp.Or(wrong.Field, "a report"), wrong.Value)
	} else if err != nil {
		return s, err
	}
	return s, s.Validate()
}

// locateFile sets Path to the report's longer text, which is in one of dirs. The first of dirs is the reports folder.
func locateFile(r *worker.Report, dirs []string, limit int) error {
	if filepath.Dir(r.File) == dirs[0] {
		r.File = filepath.Base(r.File)
	}
	if r.File == filepath.Base(r.File) {
		for _, dir := range dirs {
			r.Path = filepath.Join(dir, r.File)
			f, _, err := openRegular(r.Path, limit)
			if err == nil {
				return f.Close()
			}
			if !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("its file %q: %w", r.File, err)
			}
		}
	}
	return fmt.Errorf("its file %q is not in the reports folder", r.File)
}

// ReportText returns the longer text of one of the worker's reports, if that has one.
func (w *Worker) ReportText(r worker.Report) (string, error) {
	limit := w.Spec.Output
	if r.Path == "" {
		return "", nil
	}
	f, _, err := openRegular(r.Path, limit)
	if err != nil {
		return "", fmt.Errorf("%s: %w", r.Path, err)
	}
	defer f.Close()
	decoded := transform.NewReader(io.LimitReader(f, int64(limit)), unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(decoded)
	return string(text), err
}

// archiveReports moves all reports but those in keep to the given round's archive, and returns them. It
// leaves files that no report names, because one may be the text of a report that is about to appear.
func (d WorkerDir) archiveReports(round int, fileLimit int, keep []worker.Report) ([]worker.Report, error) {
	from, to := d.ReportsDir(), d.archiveDir(round)
	names, err := readNames(from)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !isReportName(name) || slices.ContainsFunc(keep, func(kept worker.Report) bool { return kept.Name == name })
	})
	if len(names) == 0 && !exists(to) {
		return nil, nil
	}
	if err := os.MkdirAll(to, 0o700); err != nil {
		return nil, err
	}
	move := func(name string) error {
		err := os.Rename(filepath.Join(from, name), filepath.Join(to, name))
		crashpoint.Hit("archive report")
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}
	for _, name := range names {
		if err := move(name); err != nil {
			return nil, err
		}
	}
	reports, _ := d.scanReports(round, fileLimit)
	// A report that appeared after the listing was not moved, and so belongs to the next round.
	reports = slices.DeleteFunc(reports, func(report worker.Report) bool { return !report.Archived })
	for _, report := range reports {
		if report.File == "" {
			continue
		}
		if err := move(report.File); err != nil {
			return nil, err
		}
	}
	return reports, errors.Join(syncPath(to), syncPath(filepath.Dir(to)), syncPath(from))
}
