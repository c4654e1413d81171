package agents

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Screens are read from the bottom up, by their structure. The prompt box, or
// the dialog that replaces it, is always below the conversation, so no words
// in the conversation can stand in for either.

// rowsOf splits a screen into rows, without the blank ones at the end.
func rowsOf(text string) []string {
	rows := strings.Split(strings.TrimRight(text, " \n"), "\n")
	for i, row := range rows {
		rows[i] = strings.TrimRight(strings.ReplaceAll(row, "\u00a0", " "), " ")
	}
	return rows
}

// lastRow returns the index of the last row that matches, or -1.
func lastRow(rows []string, match func(string) bool) int {
	for i := len(rows) - 1; i >= 0; i-- {
		if match(rows[i]) {
			return i
		}
	}
	return -1
}

func begins(prefix string) func(string) bool {
	return func(row string) bool { return strings.HasPrefix(row, prefix) }
}

func has(words string) func(string) bool {
	return func(row string) bool { return strings.Contains(row, words) }
}

func blank(row string) bool { return row == "" }

func filled(row string) bool { return row != "" }

// isRule matches a line drawn from the left edge, where conversation text,
// which is indented, cannot start.
func isRule(row string) bool { return strings.HasPrefix(row, "───") }

// ruledBox finds the last two rules, with at most footer rows under them.
func ruledBox(rows []string, footer int) (top, bottom int, ok bool) {
	bottom = lastRow(rows, isRule)
	if bottom < 0 || len(rows)-1-bottom > footer {
		return 0, 0, false
	}
	top = lastRow(rows[:bottom], isRule)
	return top, bottom, top >= 0 && bottom > top+1
}

// firstWords joins the first n rows that hold more than borders.
func firstWords(rows []string, n int) string {
	var parts []string
	for _, row := range rows {
		if row = strings.Trim(row, " │┃╭╮╰╯─╌▔"); row != "" && len(parts) < n {
			parts = append(parts, row)
		}
	}
	return strings.Join(parts, ": ")
}

// spins reports whether s opens with a frame of a braille spinner.
func spins(s string) bool {
	return strings.ContainsFunc(firstRune(strings.TrimSpace(s)), isBraille)
}

func isBraille(r rune) bool { return r >= 0x2800 && r <= 0x28ff }

func firstRune(s string) string {
	_, n := utf8.DecodeRuneInString(s)
	return s[:n]
}

// paragraph joins the rows up to the first blank one.
func paragraph(rows []string) string {
	if end := slices.Index(rows, ""); end >= 0 {
		rows = rows[:end]
	}
	return strings.Join(rows, " ")
}

// lastMarked returns the conversation's last message if it begins with the mark.
// Marks are at the left edge, where the text of a message cannot be.
func lastMarked(rows []string, mark, otherMarks string) string {
	last := lastRow(rows, func(row string) bool { return strings.ContainsAny(firstRune(row), mark+otherMarks) })
	if last < 0 || !strings.HasPrefix(rows[last], mark) {
		return ""
	}
	return strings.TrimSpace(strings.TrimPrefix(paragraph(rows[last:]), mark))
}

// leftColumns cuts each row to width characters, to leave out a side bar.
func leftColumns(rows []string, width int) []string {
	cut := make([]string, len(rows))
	for i, row := range rows {
		runes := []rune(row)
		cut[i] = strings.TrimRight(string(runes[:min(width, len(runes))]), " ")
	}
	return cut
}
