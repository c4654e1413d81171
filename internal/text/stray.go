package text

import "strings"

// PasteHint names what pasting often leaves on the line of a syntax error, or on
// the one before it, and a parser does not name. It returns "", or a clause to
// add to the error.
func PasteHint(doc string, line int) string {
	n := 0
	for l := range strings.Lines(doc) {
		switch n++; {
		case n < line-1:
		case n > line:
			return ""
		case strings.HasPrefix(l, "```"):
			return "; remove the Markdown fence"
		case strings.Contains(l, "\u00a0"):
			return "; replace the no-break space with a plain one"
		case strings.ContainsAny(l, "“”‘’"):
			return "; use straight quotes"
		case strings.HasPrefix(strings.TrimSpace(l), "//"):
			return "; remove the // comment"
		}
	}
	return ""
}
