package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// PublishReport writes a report, and its longer text if not nil, into a reports folder. It touches nothing else, so
// it works from inside an agent's sandbox.
func PublishReport(dir string, s worker.ReportFields, text []byte) (worker.Report, error) {
	return writeReport(dir, newReportName(), "", s, text)
}

// newReportName holds the exact time, as file times are coarse.
func newReportName() string {
	return fmt.Sprintf("%s%d-%d", ownPrefix, time.Now().UnixNano(), os.Getpid())
}

// writeReport puts prefix before the name of the report's own file. A dot hides it.
func writeReport(dir, name, prefix string, s worker.ReportFields, text []byte) (worker.Report, error) {
	if err := s.Validate(); err != nil {
		return worker.Report{}, err
	}
	report := worker.Report{At: time.Now()}
	if text != nil {
		s.File = name + ".txt"
		report.Path = filepath.Join(dir, s.File)
		if err := publish(report.Path, text); err != nil {
			return worker.Report{}, err
		}
	}
	report.ReportFields = s
	data, err := json.Marshal(s)
	if err == nil {
		// The work must survive a power cut if its report does.
		err = replaceAfter(orderAllWrites, filepath.Join(dir, prefix+name+".json"), append(data, '\n'))
	}
	if err != nil {
		return report, err
	}
	return report, syncPath(dir)
}

// idLink stays in the reports folder from round to round. Its target is three words: the name of the report that has
// the id, and digests of its fields and of its text.
func idLink(dir, id string) string { return filepath.Join(dir, ".id-"+worker.DigestOf(id)) }

// HasReportID reports whether a report has taken the id.
func HasReportID(dir, id string) bool {
	_, err := os.Readlink(idLink(dir, id))
	return err == nil
}

// PublishReportOnce is PublishReport for a report with an id. A repeat adds nothing, even in a later round, and may
// come without the text. Another report with that id is refused.
//
// The report is written under a hidden name before the id is taken, and is then renamed by whichever call gets there.
// So it appears exactly once, wherever a call is killed.
func PublishReportOnce(dir, id string, s worker.ReportFields, text []byte) (_ worker.Report, isRepeat bool, _ error) {
	name := newReportName()
	hidden := func(name string) string { return filepath.Join(dir, "."+name+".json") }
	report, err := writeReport(dir, name, ".", s, text)
	if err != nil {
		return report, false, err
	}
	s.Status = report.Status
	fields, _ := json.Marshal(s) // it has just been written
	own := []string{name, worker.DigestOf(string(fields)), worker.DigestOf(string(text))}
	if err := os.Symlink(strings.Join(own, " "), idLink(dir, id)); err != nil && !errors.Is(err, fs.ErrExist) {
		return report, false, err
	}
	target, err := os.Readlink(idLink(dir, id))
	if err != nil {
		return report, false, err
	}
	first := strings.Fields(target)
	if isRepeat = !slices.Equal(first, own); isRepeat {
		_, _ = os.Remove(hidden(name)), os.Remove(filepath.Join(dir, name+".txt")) // nothing reads them
		report.Path = ""
	}
	if len(first) != len(own) || first[1] != own[1] || text != nil && first[2] != own[2] {
		return worker.Report{}, false, apperr.Errorf("another report has the id %q, so this one is not made", id).
			WithHint("give each report an id of its own")
	}
	err = os.Rename(hidden(first[0]), filepath.Join(dir, first[0]+".json"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return report, isRepeat, err
	}
	return report, isRepeat, syncPath(dir)
}
