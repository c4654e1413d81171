package text

import "strings"

// PasteHint explains a syntax error that comes from pasted text, such as curly quotes.
// It reads the line of the error and the line before. It returns a clause to add to the error, or "".
func PasteHint(doc string, line int) string {
	n := 0
	for l := range strings.Lines(doc) {
		n++
		switch {
		case n < line-1:
			continue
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
