package text

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// The limits on one glob. Each pair of braces multiplies the alternatives, and each alternative is matched separately.
const (
	maxGlobBytes    = 1024
	maxAlternatives = 256
)

// Globs checks globs and returns them in their usual spelling: relative to the
// repository, with no "./" or final slash, each once. With split, a value may
// hold several, separated by commas or newlines.
func Globs(values []string, split bool) ([]string, error) {
	var globs []string
	seen := map[string]bool{}
	for _, value := range values {
		parts := []string{value}
		if split {
			parts = splitGlobs(value)
		}
		for _, part := range parts {
			part = strings.TrimSpace(part)
			if part == "" {
				continue
			}
			glob := cleanGlob(part)
			if problem := globProblem(glob); problem != "" {
				return nil, fmt.Errorf("%s %s", QuoteShort(part), problem)
			}
			if !seen[glob] {
				seen[glob] = true
				globs = append(globs, glob)
			}
		}
	}
	return globs, nil
}

func cleanGlob(written string) string {
	glob := path.Clean(written)
	if glob == "." {
		return "**"
	}
	// "pkg/*/" means the folders that match, with all that is in them.
	namesFolders := strings.HasSuffix(written, "/") && strings.ContainsAny(glob, "*?")
	if namesFolders && !strings.HasSuffix(glob, "**") {
		return glob + "/**"
	}
	return glob
}

// globProblem says what is wrong with a glob, or returns "".
func globProblem(glob string) string {
	absolute := strings.HasPrefix(glob, "/") || strings.HasPrefix(glob, "~/")
	switch {
	case len(glob) > maxGlobBytes:
		return fmt.Sprintf("is longer than %d bytes, the limit for a glob", maxGlobBytes)
	case absolute || slices.Contains(strings.Split(glob, "/"), ".."):
		return "must be relative to the top of the repository, and stay inside it"
	case strings.HasPrefix(glob, "!"):
		return "is negated; name what is off limits under protect"
	case strings.TrimLeft(glob, "“”‘’`") != glob:
		return "starts with a curly quote or a backtick; use straight quotes"
	case strings.ContainsFunc(glob, IsControl):
		return "has a control character"
	case !doublestar.ValidatePattern(glob):
		return "is not a valid glob"
	}
	for i := 0; i < len(glob)-1; i++ {
		if glob[i] != '\\' {
			continue
		}
		i++
		if !strings.ContainsRune(`\[]{}?,! `, rune(glob[i])) {
			return "has a backslash; separate folders with /"
		}
	}
	if len(Alternatives(glob)) > maxAlternatives {
		return fmt.Sprintf("has more than %d alternatives, the limit for a glob", maxAlternatives)
	}
	return ""
}

// splitGlobs splits s at newlines, and at the commas that are outside braces and brackets.
func splitGlobs(s string) []string {
	var parts []string
	depth, start := 0, 0
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\':
			i++
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case c == '\n', c == ',' && depth <= 0:
			parts = append(parts, s[start:i])
			start = i + 1
		}
	}
	return append(parts, s[start:])
}

// Alternatives returns the globs that a glob's braces stand for. It stops one
// past the limit that Globs enforces.
func Alternatives(glob string) []string { return expandBraces(nil, glob) }

// expandBraces appends the alternatives of s to all. It replaces the first pair of braces, and recurses for the rest.
func expandBraces(all []string, s string) []string {
	if len(all) > maxAlternatives {
		return all
	}
	depth, open, start := 0, 0, 0
	var choices []string
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\':
			i++
		case c == '[':
			i += max(0, strings.IndexByte(s[i:], ']'))
		case c == '{':
			depth++
			if depth == 1 {
				open, start = i, i+1
			}
		case c == '}' && depth > 1:
			depth--
		case depth == 1 && (c == ',' || c == '}'):
			choices = append(choices, s[start:i])
			start = i + 1
			if c == '}' {
				for _, choice := range choices {
					all = expandBraces(all, s[:open]+choice+s[i+1:])
				}
				return all
			}
		}
	}
	return append(all, s)
}
