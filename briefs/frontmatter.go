package briefs

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wavedeck/wavedeck/internal/text"
)

// maxDraftProblems keeps a file that is not a brief from filling the screen.
const maxDraftProblems = 50

// parse splits doc into keys and goal. Markdown may also open with a "---"
// rule, so the first block counts as front matter only if it looks like keys.
func (d *Draft) parse(doc string) {
	d.goal = trimBlankLines(doc)
	lines := strings.Split(doc, "\n")
	opening := slices.IndexFunc(lines, func(line string) bool { return !isBlank(line) })
	if opening < 0 {
		return
	}
	if strings.TrimSpace(lines[opening]) != "---" {
		d.findStrayKeys(lines, 0)
		return
	}
	closing := opening + 1
	for closing < len(lines) && !closesFrontMatter(lines[closing], lines[opening]) {
		closing++
	}
	block := lines[opening+1 : closing]
	closed := closing < len(lines)
	switch {
	case !looksLikeKeys(block, closed):
		d.findStrayKeys(lines, 0)
	case !closed:
		d.giveUp(opening+1, `the front matter that opens here has no closing "---"`)
	default:
		d.goal = trimBlankLines(strings.Join(lines[closing+1:], "\n"))
		d.parseKeys(block, opening+1)
		d.fitForeignValues()
		d.findStrayKeys(lines, closing+1)
	}
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func closesFrontMatter(line, opening string) bool {
	line = strings.TrimRight(line, " \t")
	return line == "---" || line == "..." || line == strings.TrimRight(opening, " \t")
}

// trimBlankLines removes blank lines from both ends of s, and leaves the other lines as they are.
func trimBlankLines(s string) string {
	textStart := len(s) - len(strings.TrimLeft(s, " \t\n"))
	textEnd := len(strings.TrimRight(s, " \t\n"))
	if textEnd == 0 {
		return ""
	}
	lineStart := strings.LastIndexByte(s[:textStart], '\n') + 1
	trailingSpace, _, _ := strings.Cut(s[textEnd:], "\n")
	return s[lineStart : textEnd+len(trailingSpace)]
}

// looksLikeKeys says yes when in doubt, because a misspelt key that passed as prose would silently drop a check or
// a scope. It reads all of a closed block, but only the first paragraph of one that has no closing line.
func looksLikeKeys(block []string, closed bool) bool {
	empty, firstText := true, true
	for _, line := range block {
		line = strings.TrimSpace(line)
		if line == "" {
			if !closed && !empty {
				break
			}
			continue
		}
		empty = false
		if line[0] == '#' {
			continue
		}
		if word, rest, ok := cutKey(line); ok {
			if _, known := lookupKeyInProse(word); known {
				return true
			}
			isURL := strings.HasPrefix(rest, "//")
			if closed && firstText && isOneWord(word) && !isURL {
				return true
			}
		}
		firstText = false
	}
	return empty && closed
}

// cutKey splits a line such as "owns: src" or `owns = "src"`.
func cutKey(line string) (word, rest string, ok bool) {
	i := strings.IndexAny(line, ":=")
	if i <= 0 || i >= 80 {
		return "", "", false
	}
	return strings.Trim(line[:i], `{"' `), line[i+1:], true
}

func isOneWord(s string) bool {
	return !strings.Contains(s, " ") && strings.Trim(text.Key(s), nameLetters) == ""
}

// parseKeys reads the front matter. linesAbove is the number of lines before block in the file.
func (d *Draft) parseKeys(block []string, linesAbove int) {
	root, line, err := text.YAML(strings.Join(block, "\n") + "\n")
	if err != nil {
		block = d.takeForeignKeys(block, linesAbove)
		root, line, err = text.YAML(strings.Join(block, "\n") + "\n")
	}
	if err != nil {
		d.giveUp(linesAbove+max(line, 1), "front matter is not valid YAML: %v; "+
			`line the keys up, and put quotes around a value that starts with * or [, or holds ": "`, err)
		return
	}
	if root == nil {
		return
	}
	if root.Kind != yaml.MappingNode {
		d.giveUp(linesAbove+root.Line, `front matter must be lines of "key: value", with a space after the colon`)
		return
	}
	reader := yamlReader{lines: block, root: root, budget: 2 * text.MaxMessage}
	for i := 0; i+1 < len(root.Content) && len(d.problems) < maxDraftProblems; i += 2 {
		line := linesAbove + root.Content[i].Line
		word := root.Content[i].Value
		if isForeign(word, block) {
			d.foreign = append(d.foreign, foreignKey{word, line, linesOfEntry(block, root, i)})
			continue
		}
		key, err := findKey(word)
		if err != nil {
			d.refuse(line, "%v", err)
			continue
		}
		if first, ok := d.values[key.Name]; ok {
			d.refuse(line, "%s is already set on line %d", key.Name, first.at.Line)
			continue
		}
		node := root.Content[i+1]
		isEmpty := node.Kind == yaml.ScalarNode && (node.Tag == "!!null" || isBlank(node.Value))
		if key.Name == "title" && isEmpty {
			continue // as in an issue template
		}
		v, err := reader.read(key, node)
		if err != nil {
			d.refuse(line, "%s %v", key.Name, err)
			continue
		}
		v.level = fromBrief
		v.at = Position{d.File, line}
		d.values[key.Name] = v
	}
}
