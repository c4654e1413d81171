package briefs

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wavedeck/wavedeck/internal/text"
)

// A foreignKey is a key of front matter that belongs to another tool, such as "labels" in a task file.
type foreignKey struct {
	name  string
	line  int
	lines []string // the key and its value, as they were written
}

// isForeign reports whether a word is neither one of our keys nor a slip of the finger for one.
func isForeign(word string, block []string) bool {
	hasID := func(line string) bool { return strings.HasPrefix(line, "id:") }
	if word == "references" && slices.ContainsFunc(block, hasID) {
		return true // a task of Backlog.md
	}
	letters := keyLetters(word)
	for ours := range keysByLetters() {
		if text.WithinOneEdit(letters, ours) {
			return false
		}
	}
	return word != "" && word != "<<" // that merges other keys in
}

// takeForeignKeys returns the block with blank lines in place of its foreign keys. It is for front matter that is not
// valid YAML, which other tools often accept. Our own keys are then still read strictly.
func (d *Draft) takeForeignKeys(block []string, linesAbove int) []string {
	rest := slices.Clone(block)
	isInForeignKey := false
	for i, line := range block {
		word, _, hasColon := strings.Cut(line, ":")
		if hasColon && word != "" && word[0] != '-' && word == strings.TrimSpace(word) && isOneWord(word) {
			isInForeignKey = isForeign(word, block)
			if isInForeignKey {
				d.foreign = append(d.foreign, foreignKey{name: word, line: linesAbove + i + 1})
			}
		}
		if isInForeignKey {
			key := &d.foreign[len(d.foreign)-1]
			key.lines = append(key.lines, line)
			rest[i] = ""
		}
	}
	return rest
}

// linesOfEntry returns the lines of block that hold the key at index i of a mapping, and its value.
func linesOfEntry(block []string, mapping *yaml.Node, i int) []string {
	end := len(block)
	if i+2 < len(mapping.Content) {
		end = mapping.Content[i+2].Line - 1
	}
	start := min(mapping.Content[i].Line, len(block)) - 1
	return block[start:min(max(end, start+1), len(block))]
}

// fitForeignValues reads two keys as the other tool means them, in a file that was written for that tool.
func (d *Draft) fitForeignValues() {
	if len(d.foreign) == 0 {
		return
	}
	if name := d.values["name"]; len(name.items) == 1 {
		name.items = []string{Slug(name.items[0])}
		d.values["name"] = name
		if name.items[0] == "" {
			delete(d.values, "name")
		}
	}
	if slices.Equal(d.values["model"].items, []string{"inherit"}) {
		delete(d.values, "model")
	}
}

// foreignText returns the foreign keys as they were written.
func (d *Draft) foreignText() string {
	var lines []string
	for _, key := range d.foreign {
		lines = append(lines, key.lines...)
	}
	return trimBlankLines(strings.Join(slices.Compact(lines), "\n"))
}

// checkForeignKeys gives one warning for all the foreign keys of the wave. Under strict it refuses each.
func (p *preflight) checkForeignKeys() {
	var names []string
	var files []Position
	isNamed := map[string]bool{}
	for _, e := range p.wave {
		if e.Adopted || e.draft.unreadable || len(e.draft.foreign) == 0 {
			continue
		}
		if slices.ContainsFunc(e.draft.foreign, foreignKey.setsNothing) {
			files = append(files, Position{e.draft.File, e.draft.foreign[0].line})
		}
		for _, key := range e.draft.foreign[:min(len(e.draft.foreign), maxDraftProblems)] {
			p.checkForeignKey(e.draft.File, key)
			if key.setsNothing() && !isNamed[key.name] {
				isNamed[key.name] = true
				names = append(names, text.Clip(key.name, 40))
			}
		}
	}
	if len(files) == 0 || p.Settings.Strict {
		return
	}
	where := ""
	if len(files) > 1 {
		where = fmt.Sprintf(", here and in %s,", text.Count(len(files)-1, "other brief"))
	}
	p.warn(files[0], "keys that wavedeck does not know%s set nothing, and reach the worker as context: %s",
		where, text.QuoteList(names))
}

func (key foreignKey) setsNothing() bool { return meaningOf(key.name) == "" }

func (p *preflight) checkForeignKey(file string, key foreignKey) {
	if p.Settings.Strict && key.setsNothing() {
		_, err := findKey(key.name)
		p.refuse(Position{file, key.line}, "under strict, %v", err)
		return
	}
	// A key that was indented by mistake becomes part of the key above it.
	for i, line := range key.lines[1:] {
		word, _, _ := strings.Cut(line, ":")
		ours, _ := lookupKey(word)
		if slices.Contains([]string{"check", "owns", "protect", "prove"}, ours.Name) {
			p.warn(Position{file, key.line + 1 + i}, "%s is indented under %s, so it is not enforced",
				ours.Name, text.QuoteShort(key.name))
		}
	}
}
