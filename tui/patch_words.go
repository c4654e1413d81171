package tui

import (
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
	"github.com/wavedeck/wavedeck/internal/text"
)

// A span is a range of bytes in one line of a patch.
type span struct{ line, from, to int }

// maxComparedLines limits a replacement whose words are compared. A longer one is a rewrite, and slow to compare.
const maxComparedLines = 200

// wordPattern matches a word, a run of spaces, or any other one character.
var wordPattern = text.Pattern(`[\pL\pN_]+| +|.`)

// changedWords compares each run of removed lines with the run of added lines after it. For each line, by index, it
// returns the spans that the other run lacks.
func changedWords(lines []patchLine) map[int][]span {
	endOfRun := func(i int, kind lineKind) int {
		for i < len(lines) && lines[i].kind == kind {
			i++
		}
		return i
	}
	changed := map[int][]span{}
	for start := 0; start < len(lines); {
		middle := endOfRun(start, removedLine)
		end := endOfRun(middle, addedLine)
		isReplacement := start < middle && middle < end
		if isReplacement && end-start <= maxComparedLines {
			for _, s := range differences(splitWords(lines, start, middle), splitWords(lines, middle, end)) {
				changed[s.line] = append(changed[s.line], s)
			}
		}
		start = max(end, start+1)
	}
	return changed
}

// words is the words of some lines, and where each one is.
type words struct {
	texts []string
	spans []span
}

func splitWords(lines []patchLine, start, end int) (w words) {
	const sign = 1 // the + or - that starts the line
	for i := start; i < end; i++ {
		text := lines[i].text[sign:]
		for _, at := range wordPattern().FindAllStringIndex(text, -1) {
			w.texts = append(w.texts, text[at[0]:at[1]])
			w.spans = append(w.spans, span{i, sign + at[0], sign + at[1]})
		}
	}
	return w
}

// differences returns nothing if less than half of the shorter text was kept. Marking nearly every word would not help.
func differences(removed, added words) []span {
	var onlyRemoved, onlyAdded []span
	for _, d := range lcs.DiffLines(removed.texts, added.texts) {
		onlyRemoved = append(onlyRemoved, removed.spans[d.Start:d.End]...)
		onlyAdded = append(onlyAdded, added.spans[d.ReplStart:d.ReplEnd]...)
	}
	kept := byteCount(removed.spans) - byteCount(onlyRemoved)
	if 2*kept < min(byteCount(removed.spans), byteCount(added.spans)) {
		return nil
	}
	return append(onlyRemoved, onlyAdded...)
}

func byteCount(spans []span) (n int) {
	for _, s := range spans {
		n += s.to - s.from
	}
	return n
}

// markSpans draws the spans of a line in one style, and the rest in another. The spans must be in order.
func markSpans(line string, spans []span, unmarked, marked style) string {
	var b strings.Builder
	at := 0
	for _, s := range spans {
		b.WriteString(unmarked.render(line[at:s.from]) + marked.render(line[s.from:s.to]))
		at = s.to
	}
	return b.String() + unmarked.render(line[at:])
}
