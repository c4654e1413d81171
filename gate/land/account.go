package land

import (
	"cmp"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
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
	titles, replies := cut(`title~:~(.*?)~$`), cut(`reply to (?:thread )?(\d+|`+conversation+`)~(?::[*_]*|$)`)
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

// asMarkdown keeps a worker's headings, lists, links and code. It takes away what could hide wavedeck's words or the worker's
// own, fetch an address, or command a bot: HTML, images, a fence that is left open, and a slash that begins a line.
func asMarkdown(s string) string {
	fenceLine := regexp.MustCompile("^ *(```+|~~~+)([^`]*)$")
	codeOrProse := regexp.MustCompile("`[^`]+`|[^`]+")
	asText := strings.NewReplacer("<", "&lt;", "![", "!&#91;").Replace
	var lines []string
	fence := ""
	for line := range strings.SplitSeq(regexp.MustCompile(`(?ms)^<!--.*?-->\n?`).ReplaceAllString(text.EscapeLines(s), ""), "\n") {
		marks := fenceLine.FindStringSubmatch(strings.ReplaceAll(line, "\t", " "))
		switch {
		case fence == "" && marks != nil: // at the margin, no list or quotation can end it early
			fence, line = marks[1], marks[1]+asText(marks[2])
		case marks != nil && strings.HasPrefix(marks[1], fence) && strings.TrimSpace(marks[2]) == "":
			fence, line = "", marks[1]
		case fence != "":
		case strings.Count(line, "`")%2 == 1 || strings.Contains(line, "``") || strings.Contains(line, "\\`"):
			line = asText(strings.ReplaceAll(line, "`", "&#96;"))
		default:
			line = codeOrProse.ReplaceAllStringFunc(line, func(part string) string {
				if part[0] == '`' && !strings.Contains(part, "|") { // a table's cell would end there
					return part
				}
				return asText(part)
			})
		}
		if fence == "" && strings.HasPrefix(strings.TrimSpace(line), "/") {
			line = strings.Replace(line, "/", `\/`, 1)
		}
		lines = append(lines, line)
	}
	return strings.TrimSpace(strings.Join(append(lines, fence), "\n"))
}
