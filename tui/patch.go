package tui

import (
	"fmt"
	"strings"
)

// A lineKind is the part that a line plays in a unified diff.
type lineKind int

const (
	remarkLine lineKind = iota // git's own words, such as "Binary files differ"
	hunkHeader
	contextLine
	removedLine
	addedLine
)

// A patchLine is one line of a file's diff.
type patchLine struct {
	kind     lineKind
	text     string // escaped, and with its leading sign
	old, new int    // its numbers in the two versions of the file; 0 in a version that lacks it
}

// parsePatch leaves out git's header, unless the patch has nothing else. That is so for a binary file, an empty file
// and a change of mode.
func parsePatch(patch string) []patchLine {
	var lines []patchLine
	var old, new int
	inHunks := false
	for _, text := range escapeLines(patch) {
		line := patchLine{text: text}
		switch {
		case strings.HasPrefix(text, "@@"):
			if !inHunks {
				lines = nil
			}
			inHunks = true
			line.kind = hunkHeader
			_, newRange, _ := strings.Cut(text, " +")
			_, _ = fmt.Sscanf(text, "@@ -%d", &old)
			_, _ = fmt.Sscanf(newRange, "%d", &new)
		case !inHunks || strings.HasPrefix(text, `\`):
			line.kind = remarkLine
		case strings.HasPrefix(text, "-"):
			line.kind, line.old = removedLine, old
			old++
		case strings.HasPrefix(text, "+"):
			line.kind, line.new = addedLine, new
			new++
		default:
			line.kind, line.old, line.new = contextLine, old, new
			old++
			new++
		}
		lines = append(lines, line)
	}
	return lines
}

// drawPatch draws the lines with their numbers.
func (t theme) drawPatch(lines []patchLine) []string {
	counterparts := pairChangedLines(lines)
	drawn := make([]string, len(lines))
	for i, line := range lines {
		text := line.text
		switch line.kind {
		case remarkLine:
			text = t.quiet.render(text)
		case hunkHeader:
			text = t.accent.render(text)
		case removedLine:
			text = markChange(text, counterparts[i], t.bad, t.removed)
		case addedLine:
			text = markChange(text, counterparts[i], t.good, t.added)
		}
		drawn[i] = t.quiet.render(lineNumber(line.old)+lineNumber(line.new)) + text
	}
	return drawn
}

func lineNumber(n int) string {
	if n == 0 {
		return spaces(5)
	}
	return fmt.Sprintf("%4d ", n)
}

// pairChangedLines finds each run of removed lines that is followed by as many added lines. For each of those lines,
// by index, it returns the text of the line at the same position in the other run.
func pairChangedLines(lines []patchLine) map[int]string {
	runLength := func(from int, kind lineKind) (n int) {
		for from+n < len(lines) && lines[from+n].kind == kind {
			n++
		}
		return n
	}
	counterparts := map[int]string{}
	for i := 0; i < len(lines); {
		n := runLength(i, removedLine)
		if n > 0 && runLength(i+n, addedLine) == n {
			for j := i; j < i+n; j++ {
				counterparts[j], counterparts[j+n] = lines[j+n].text, lines[j].text
			}
		}
		i += max(n, 1)
	}
	return counterparts
}

// markChange draws a changed line, with the part that differs from its counterpart in reverse video.
func markChange(line, counterpart string, colour, background style) string {
	a, b := []rune(line), []rune(counterpart)
	from, to := 1, len(a)
	for from < len(a) && from < len(b) && a[from] == b[from] {
		from++
	}
	for end := len(b); to > from && end > from && a[to-1] == b[end-1]; end-- {
		to--
	}
	same := colour.with(background)
	if from == 1 && to == len(a) {
		return same.render(line)
	}
	return same.render(string(a[:from])) + colour.with(reverse).render(string(a[from:to])) + same.render(string(a[to:]))
}
