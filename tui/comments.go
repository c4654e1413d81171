package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
)

// A comment is a person's remark on some lines of a diff.
type comment struct {
	id    string // the name of its file, which sorts by age
	path  string
	lines []patchLine // as they were when it was written
	text  string
}

// location is "path:line" or "path:first-last", with the numbers that the lines have in the worktree.
func (c *comment) location() string {
	inFile := slices.DeleteFunc(slices.Clone(c.lines), func(line patchLine) bool {
		return line.kind != contextLine && line.kind != addedLine
	})
	if len(inFile) == 0 {
		inFile = c.lines[:1] // Give the place from which they were removed.
	}
	path, first, last := text.Escape(c.path), inFile[0].new, inFile[len(inFile)-1].new
	switch first {
	case 0: // a binary or deleted file
		return path
	case last:
		return fmt.Sprintf("%s:%d", path, first)
	}
	return fmt.Sprintf("%s:%d-%d", path, first, last)
}

// indexIn returns the line of a file's patch that the comment goes under.
func (c *comment) indexIn(file filePatch) int { return findLine(file.lines, c.lines[len(c.lines)-1]) }

// findLine finds a line again in a patch that may have changed. It returns the nearest line with the same text or, if
// there is none, the nearest line.
func findLine(lines []patchLine, wanted patchLine) int {
	distance := func(line patchLine) int {
		d := abs(line.new-wanted.new) + abs(line.old-wanted.old)
		if line.text != wanted.text {
			d += 1 << 30
		}
		return d
	}
	best := 0
	for i, line := range lines {
		if distance(line) < distance(lines[best]) {
			best = i
		}
	}
	return best
}

func abs(n int) int { return max(n, -n) }

// commentsMessage is the text that a worker gets. It quotes the lines, because the worker may have moved them since.
func commentsMessage(comments []*comment) string {
	const maxQuotedLines = 8
	var b strings.Builder
	b.WriteString("Here are my comments on your changes. Deal with each one, and then report again.\n")
	for _, c := range comments {
		fmt.Fprintf(&b, "\n%s\n", c.location())
		for _, line := range shorten(textsOf(c.lines), maxQuotedLines) {
			fmt.Fprintf(&b, "> %s\n", line)
		}
		fmt.Fprintf(&b, "%s\n", strings.TrimSpace(c.text))
	}
	return b.String()
}
