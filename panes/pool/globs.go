package pool

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// globs are the sets of files that shell commands read: those that a * matches, and the folders that are copied.
type globs map[string]bool

func (g globs) match(file string) bool {
	for pattern := range g {
		if doublestar.MatchUnvalidated(pattern, file) {
			return true
		}
	}
	return false
}

// add reads commands that may run in any of dirs. It does not parse them, so that a recipe or a loop serves too.
func (g globs) add(commands string, dirs ...string) {
	for command := range strings.FieldsFuncSeq(commands, func(r rune) bool { return strings.ContainsRune("\n;&|", r) }) {
		command, _, _ = strings.Cut(" "+command, " #")
		words := strings.FieldsFunc(command, endsPath)
		calls := func(programs ...string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(programs, strings.TrimLeft(word, "@-")) })
		}
		readsFolders := calls("cp", "rsync", "tar", "zip", "find", "for")
		if calls("cp", "rsync") && !slices.Contains(words, "-t") {
			words = words[:len(words)-1] // the target
		}
		for _, word := range words {
			if strings.HasPrefix(word, "$") {
				_, word, _ = strings.Cut(word, "/")
			}
			isGlob := strings.Contains(word, "*") && strings.Trim(word, "*") != "" // a * alone is mostly the end of a case
			for _, dir := range dirs {
				pattern := path.Join(dir, word)
				if word == "" || pattern == "." || !doublestar.ValidatePattern(pattern) {
					continue
				}
				if isGlob || readsFolders && word == "*" {
					g[pattern] = true
				}
				if readsFolders {
					g[pattern+"/**"] = true
				}
			}
		}
	}
}
