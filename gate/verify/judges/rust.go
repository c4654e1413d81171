package judges

import (
	"regexp"
	"slices"
	"strings"
)

// Rust keeps tests inside source files. They are the top-level items that have #[test] or #[cfg(test)].

// withBaseRustTests returns the work's code with the base's tests in place of its own.
func (p *planner) withBaseRustTests(base, work string) string {
	_, old := splitRustTests(base)
	code, now := splitRustTests(work)
	if old == now {
		return work
	}
	running := runningRustTests(work)
	for _, name := range runningRustTests(base) {
		if !slices.Contains(running, name) {
			p.Dropped = append(p.Dropped, name)
		}
	}
	return code + "\n" + old
}

// runningRustTests names the tests that are not ignored.
func runningRustTests(source string) (names []string) {
	function := regexp.MustCompile(`((?:#\[[^\]]*\]\s*)+)(?:pub\s+)?(?:async\s+)?fn\s+(\w+)`)
	for _, match := range function.FindAllStringSubmatch(blankRustText(source), -1) {
		if matches(`\btest\b`, match[1]) && !matches(`\b(ignore|cfg)\b`, match[1]) {
			names = append(names, match[2])
		}
	}
	return names
}

// splitRustTests cuts a file into its top-level items, and parts the tests from the rest.
func splitRustTests(source string) (code, tests string) {
	const isTestItem = `^\s*(#\[[^\]]*\]\s*)*#\[(cfg\((all\()?test\b|(\w+::)?test\b)`
	blank := blankRustText(source)
	start, depth := 0, 0
	for i := range len(blank) {
		switch blank[i] {
		case '{', '(', '[':
			depth++
		case '}', ')', ']':
			depth--
		}
		endsItem := blank[i] == ';' || blank[i] == '}' && !strings.HasPrefix(strings.TrimLeft(blank[i+1:], " "), ";")
		isInnerAttribute := blank[i] == ']' && depth == 0 && strings.HasPrefix(strings.TrimSpace(blank[start:i]), "#!")
		if depth != 0 || !endsItem && !isInnerAttribute {
			continue
		}
		if item := source[start : i+1]; matches(isTestItem, blank[start:i+1]) {
			tests += strings.TrimSpace(item) + "\n"
		} else {
			code += item
		}
		start = i + 1
	}
	return code + source[start:], tests
}

// blankRustText replaces comments, strings and characters by as many spaces.
func blankRustText(source string) string {
	text := regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|\br"[^"]*"|\br#".*?"#|\br##".*?"##|"(\\.|[^"\\])*"|'(\\.[^']*|[^'\\])'`)
	return text.ReplaceAllStringFunc(source, func(found string) string { return strings.Repeat(" ", len(found)) })
}
