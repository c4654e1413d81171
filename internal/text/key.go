package text

import (
	"fmt"
	"strings"
)

// Key returns the usual spelling of a key: lower case, with hyphens.
func Key(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(s)), "_", "-"), " ", "-")
}

// SameKey reports whether two keys differ only in case and in the marks
// between their words: check-timeout, Check_Timeout, checkTimeout.
func SameKey(a, b string) bool {
	return a == b || strings.ReplaceAll(Key(a), "-", "") == strings.ReplaceAll(Key(b), "-", "")
}

// Unknown describes a word that is not among the known ones, and suggests the
// nearest: unknown key "chek"; did you mean "check"?
func Unknown(what, word string, known []string) string {
	s := fmt.Sprintf("unknown %s %s", what, QuoteShort(word))
	if near := Suggest(word, known); near != "" {
		return s + near
	}
	if len(known) > 0 && len(known) <= 12 {
		return s + "; use one of " + Escape(strings.Join(known, ", "))
	}
	return s
}

// Suggest returns a clause that offers the known word nearest to word, or "" if none is near.
func Suggest(word string, known []string) string {
	if near := nearest(Key(Clip(word, 80)), known); near != "" {
		return "; did you mean " + Quote(near) + "?"
	}
	return ""
}

// Clip shortens s to at most n characters, the last of them an ellipsis.
func Clip(s string, n int) string {
	count, cut := 0, 0
	for i := range s {
		count++
		if count == n {
			cut = i
		} else if count > n {
			return s[:cut] + "…"
		}
	}
	return s
}

func nearest(word string, known []string) string {
	best := ""
	bestDistance := max(2, len(word)/3) + 1 // a word must be nearer than this
	for _, k := range known {
		if max(len(k)-len(word), len(word)-len(k)) >= bestDistance {
			continue
		}
		if d := distance(word, Key(k)); d < bestDistance {
			best, bestDistance = k, d
		}
	}
	return best
}

// distance is the Levenshtein distance, in bytes.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			above := row[j+1]
			row[j+1] = min(diagonal, row[j]+1, above+1)
			diagonal = above
		}
	}
	return row[len(b)]
}

// WithinOneEdit reports whether two words differ at most by one byte that is added, left out or replaced, or by two
// neighbours that are swapped.
func WithinOneEdit(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) <= 1
	}
	isSwap := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:]
	return isSwap || a[1:] == b[1:] || a[1:] == b || a == b[1:]
}
