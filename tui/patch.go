package tui

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/worktree"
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
	kind lineKind
	text string // escaped, and with its leading sign
	// old and new are its numbers in the two versions of the file. In a version that lacks the line, that is the number
	// of the line after it. Both are 0 before the first hunk.
	old, new int
	filtered string // the line as the user's diff filter coloured it, or ""
}

// A filePatch is one file of a diff.
type filePatch struct {
	worktree.Change
	header []string // git's lines before the first hunk
	lines  []patchLine
}

// parsePatch moves git's header out of the lines, unless the patch has nothing else. That is so for a binary file, an
// empty file and a change of mode.
func parsePatch(change worktree.Change) filePatch {
	file := filePatch{Change: change}
	var old, new int
	inHunks := false
	for _, text := range escapeLines(change.Patch) {
		kind := kindOfLine(text, inHunks)
		if kind == hunkHeader {
			_, newRange, _ := strings.Cut(text, " +")
			_, _ = fmt.Sscanf(text, "@@ -%d", &old)
			_, _ = fmt.Sscanf(newRange, "%d", &new)
		}
		if kind == hunkHeader && !inHunks {
			file.header, file.lines = textsOf(file.lines), nil
			inHunks = true
		}
		file.lines = append(file.lines, patchLine{kind: kind, text: text, old: old, new: new})
		if kind == contextLine || kind == removedLine {
			old++
		}
		if kind == contextLine || kind == addedLine {
			new++
		}
	}
	return file
}

func kindOfLine(text string, inHunks bool) lineKind {
	switch {
	case strings.HasPrefix(text, "@@"):
		return hunkHeader
	case inHunks && strings.HasPrefix(text, "-"):
		return removedLine
	case inHunks && strings.HasPrefix(text, "+"):
		return addedLine
	case inHunks && strings.HasPrefix(text, " "):
		return contextLine
	}
	return remarkLine
}

func textsOf(lines []patchLine) []string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = line.text
	}
	return texts
}

// lineNumbersWidth is the width of the two columns of numbers to the left of a patch.
const lineNumbersWidth = 10

// drawPatch draws the lines with their numbers.
func (t theme) drawPatch(lines []patchLine) []string {
	changed := changedWords(lines)
	drawn := make([]string, len(lines))
	for i, line := range lines {
		numbers, text := spaces(lineNumbersWidth), line.text
		switch line.kind {
		case remarkLine:
			text = t.quiet.render(text)
		case hunkHeader:
			text = t.accent.render(text)
		case contextLine:
			numbers = fmt.Sprintf("%4d %4d ", line.old, line.new)
		case removedLine:
			numbers = fmt.Sprintf("%4d %4s ", line.old, "")
			text = markSpans(text, changed[i], t.bad.with(t.removed), t.bad.with(reverse))
		case addedLine:
			numbers = fmt.Sprintf("%4s %4d ", "", line.new)
			text = markSpans(text, changed[i], t.good.with(t.added), t.good.with(reverse))
		}
		drawn[i] = t.quiet.render(numbers) + cmp.Or(line.filtered, text)
	}
	return drawn
}
