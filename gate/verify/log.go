package verify

import (
	"bytes"
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

const (
	maxLog  = 4 << 20
	maxTail = 8 << 10
)

// fullDiskMessages are how programs report a full disk, in lower case.
var fullDiskMessages = []string{"no space left on device", "disk quota exceeded", "disc quota exceeded"}

// A cappedLog starts its file again when that reaches maxLog. It remembers the last maxTail bytes.
type cappedLog struct {
	file     *os.File
	size     int
	tail     []byte
	failures excerpts
	// sawFullDisk is set if the output could not be written, or if the disk was full when the output said so. Looking
	// only afterwards is not enough, because a build that fails often deletes what it wrote.
	sawFullDisk      bool
	mentionsFullDisk bool
}

// Write never fails, so that a full disk does not stall the check.
func (l *cappedLog) Write(p []byte) (int, error) {
	l.size += len(p)
	if l.size > maxLog {
		_ = l.file.Truncate(0)
		_, _ = l.file.Write(append([]byte("[earlier output was dropped]\n"), l.tail...))
		l.size = len(l.tail) + len(p)
	}
	_, err := l.file.Write(p)
	const overlap = 32 // a message may be split between two writes
	recent := bytes.ToLower(slices.Concat(l.tail[max(0, len(l.tail)-overlap):], p))
	mentioned := slices.ContainsFunc(fullDiskMessages, func(m string) bool { return bytes.Contains(recent, []byte(m)) })
	l.mentionsFullDisk = l.mentionsFullDisk || mentioned
	isTrue := mentioned && (isFull(l.file.Name()) || isFull(os.TempDir()))
	if isTrue || ledger.IsDiskFull(err) {
		l.sawFullDisk = true
	}
	l.failures.write(p)
	l.tail = append(l.tail, p[max(0, len(p)-maxTail):]...)
	l.tail = l.tail[max(0, len(l.tail)-maxTail):]
	return len(p), nil
}

// after returns the remembered output that follows heading, as plain text: its failures, and its end.
func (l *cappedLog) after(heading string) string {
	if output := l.failures.withTail(l.tail); output != "" {
		return output
	}
	tail := string(l.tail)
	if i := strings.LastIndex(tail, heading); i >= 0 {
		tail = tail[i+len(heading):]
	} else if _, wholeLines, _ := strings.Cut(tail, "\n"); strings.TrimSpace(wholeLines) != "" {
		tail = wholeLines
	}
	return text.EscapeLines(strings.TrimRight(ansi.Strip(tail), "\r\n"))
}

// The size of what is kept of a failure that is far from the end of the output.
const (
	linesBefore, linesAfter = 8, 24
	maxLine                 = 400
	maxExcerpt              = 2 << 10
	maxExcerpts             = 5 << 10
	maxShortTail            = 2 << 10 // with the excerpts, this leaves room in a rework for wavedeck's own lines
)

// failurePatterns match the lines at which a failure starts. The first is a test runner's own word. The second is also
// printed by tests that pass, so it gets only the room that is left.
var failurePatterns = sync.OnceValue(func() [2]*regexp.Regexp {
	return [2]*regexp.Regexp{
		regexp.MustCompile(`^\s*(--- FAIL: |panic: |fatal error: ` + // go test
			`|_{3,} .* _{3,}$|E {3}|(FAIL|ERROR): \w+ \(` + // pytest and unittest
			`|● .* › |FAIL\s|[✕×✖] ` + // jest, vitest and node
			`|---- .* stdout ----|error\[E\d+\]` + // cargo
			`|g?make(\[\d+\])?: \*\*\* ` +
			`|not ok\b[^#]*$|Bail out!)`), // TAP, in which "# TODO" excuses a failure
		regexp.MustCompile(`^\s*(Traceback \(most|thread .* panicked|(\w*Error|error): |FAILED |● |not ok\b` +
			`|\S+:\d+:\d+: (fatal error|error|undefined|cannot|syntax error))`),
	}
})

// An excerpt is a line at which a failure starts, with the lines around it.
type excerpt struct {
	start, end int // offsets in the output
	text       string
	wanted     int // how many more lines it takes
}

// excerpts finds the failures in the output of the last command, as that is written.
type excerpts struct {
	heading atomic.Pointer[string] // the line that comes before the command's output

	offset int
	line   []byte // the start of the unfinished line
	lineAt int
	before []excerpt    // the last lines, one in each
	byRank [2][]excerpt // as in failurePatterns
}

func (x *excerpts) write(p []byte) {
	const longest = 4 * maxLine // colours take room, and a heading must fit
	for piece := range bytes.Lines(p) {
		x.offset += len(piece)
		x.line = append(x.line, piece[:min(len(piece), longest-len(x.line))]...)
		if piece[len(piece)-1] == '\n' {
			x.addLine(strings.TrimRight(string(x.line), "\r\n"))
			x.line, x.lineAt = x.line[:0], x.offset
		}
	}
}

func (x *excerpts) addLine(raw string) {
	if heading := x.heading.Load(); heading != nil && strings.HasSuffix(raw, *heading) {
		x.before, x.byRank = nil, [2][]excerpt{}
		return
	}
	plain := ansi.Strip(raw)
	if len(plain) > maxLine { // whole words, because half of a secret would not be masked
		plain = plain[:strings.LastIndexByte(plain[:maxLine], ' ')+1] + "…"
	}
	line := excerpt{start: x.lineAt, end: x.offset, text: plain + "\n"}
	for rank, pattern := range failurePatterns() {
		const most = 8
		found := x.byRank[rank]
		if n := len(found) - 1; n >= 0 && found[n].wanted > 0 && len(found[n].text)+len(line.text) <= maxExcerpt {
			found[n].text += line.text
			found[n].end = line.end
			found[n].wanted--
			continue
		} else if n >= 0 {
			found[n].wanted = 0
		}
		if len(found) < most && pattern.MatchString(plain) {
			x.byRank[rank] = append(found, x.withLinesBefore(line, found))
		}
	}
	x.before = append(x.before[max(0, len(x.before)-linesBefore+1):], line)
}

// withLinesBefore starts an excerpt at a line. It repeats nothing of the earlier excerpts.
func (x *excerpts) withLinesBefore(line excerpt, earlier []excerpt) excerpt {
	for _, before := range slices.Backward(x.before) {
		if len(line.text)+len(before.text) > maxExcerpt/2 || slices.ContainsFunc(earlier, before.overlaps) {
			break
		}
		line.start, line.text = before.start, before.text+line.text
	}
	line.wanted = linesAfter
	return line
}

func (e excerpt) overlaps(other excerpt) bool { return e.start < other.end && other.start < e.end }

// withTail returns the failures and then the end of the output, of which tail is the last bytes. It returns "" if the
// tail shows every failure well enough.
func (x *excerpts) withTail(tail []byte) string {
	const gap = "[lines left out]\n"
	short := excerpt{start: x.offset - min(len(tail), maxShortTail), end: x.offset}
	var chosen []excerpt
	room := maxExcerpts
	for _, e := range slices.Concat(x.byRank[:]...) {
		e.text = text.EscapeLines(e.text)
		if size := len(e.text) + len(gap); size <= room && e.start < short.start && !slices.ContainsFunc(chosen, e.overlaps) {
			chosen, room = append(chosen, e), room-size
		}
	}
	slices.SortFunc(chosen, func(a, b excerpt) int { return cmp.Compare(a.start, b.start) })
	if len(chosen) == 0 || chosen[0].start >= x.offset-min(len(tail), maxExcerpts+maxShortTail) {
		return ""
	}
	var out strings.Builder
	end := 0
	for _, e := range chosen {
		if e.start > end {
			out.WriteString(gap)
		}
		out.WriteString(e.text)
		end = e.end
	}
	rest := string(tail[len(tail)-(x.offset-max(end, short.start)):])
	if end < short.start {
		out.WriteString(gap)
		_, rest, _ = strings.Cut(rest, "\n")
	}
	return strings.TrimRight(out.String()+text.EscapeLines(strings.TrimRight(ansi.Strip(rest), "\r\n")), "\n")
}
