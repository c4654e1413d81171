package land

import (
	"cmp"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// An account is what a worker says of its change. Package briefs tells the worker how to write one.
type account struct {
	title, note, text string
	replies           map[string]string // by thread
}

// conversation stands for the thread of the remarks that have none.
const conversation = "all"

// parseAccount reads a report's file: a line "Title: …", the description, and a part under each line "Reply to THREAD:".
func parseAccount(file string) account {
	a := account{replies: map[string]string{}}
	file = strings.ReplaceAll(file, "\r\n", "\n")
	cut := func(pattern string) [][]int {
		const decoration = `[#*_ \t]*` // of a heading, or of bold text
		return regexp.MustCompile(`(?im)^`+decoration+strings.ReplaceAll(pattern, "~", decoration)).FindAllStringSubmatchIndex(file, -1)
	}
	titles, replies := cut(`title~:~(.*?)~$`), cut(`reply to (?:thread )?([0-9a-f]{40}|\d+|`+conversation+`)~(?::[*_]*|$)`)
	// The description is in front, or follows the title wherever that is.
	marks := slices.Concat([][]int{{0, 0}}, titles[:min(len(titles), 1)], replies)
	slices.SortStableFunc(marks, func(a, b []int) int { return a[0] - b[0] })
	for i, mark := range marks {
		end := len(file)
		if i+1 < len(marks) {
			end = marks[i+1][0]
		}
		part := strings.TrimSpace(file[mark[1]:end])
		switch {
		case i == 0:
			a.text = part
		case len(titles) > 0 && mark[0] == titles[0][0]:
			a.title, a.text = file[mark[2]:mark[3]], strings.TrimSpace(a.text+"\n\n"+part)
		default:
			a.replies[strings.ToLower(file[mark[2]:mark[3]])] = part
		}
	}
	return a
}

// accountOf returns the worker's account of the work that has not landed. Once that is pushed, only a report with a title
// replaces the account, since any other may tell of a small follow-up alone.
func accountOf(w *ledger.Worker) (whole account, err error) {
	for round := 1; round <= len(w.Rounds); round++ {
		for _, report := range w.FinalsOf(round) {
			if report.Status != worker.StatusDone && round < len(w.Rounds) {
				continue
			}
			file, err := w.ReportText(report)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return whole, err
			}
			a := parseAccount(file)
			a.note = strings.TrimSpace(report.Note)
			isFirstPush := w.Pushed.LastPush() == nil || round <= w.Pushed.Pushes[0].Round
			if a.title != "" || isFirstPush && whole.title == "" {
				whole = account{title: a.title, note: cmp.Or(a.note, whole.note), text: cmp.Or(a.text, whole.text)}
			}
		}
		if w.Rounds[round-1].Landed != nil && round < len(w.Rounds) {
			whole = account{}
		}
	}
	return whole, nil
}
