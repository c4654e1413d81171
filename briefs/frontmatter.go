package briefs

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wavedeck/wavedeck/internal/text"
)

// maxDraftProblems keeps a file that is no brief from filling the screen.
const maxDraftProblems = 50

// parse splits doc into keys and goal. Markdown may also open with a "---"
// rule, so the block counts as front matter only if it looks like keys.
func (d *Draft) parse(doc string) {
	d.goal = trimBlankLines(doc)
	lines := strings.Split(doc, "\n")
	open := 0
	for open < len(lines)-1 && strings.TrimSpace(lines[open]) == "" {
		open++
	}
	if strings.TrimSpace(lines[open]) != "---" {
		d.refuseStrayKeys(lines[open:], open)
		return
	}
	end := open + 1
	for end < len(lines) && !closes(lines[end], lines[open]) {
		end++
	}
	block := lines[open+1 : end]
	if !looksLikeKeys(block, end < len(lines)) {
		return
	}
	if end == len(lines) {
		d.unread = true
		d.refuse(open+1, `the front matter that opens here has no closing "---"`)
		return
	}
	d.goal = trimBlankLines(strings.Join(lines[end+1:], "\n"))
	d.parseKeys(block, open+1)
}

// refuseStrayKeys catches front matter that does not open with "---". As prose, its scope and check would not be enforced.
func (d *Draft) refuseStrayKeys(lines []string, above int) {
	rule := func(line string) bool {
		line = strings.TrimSpace(line)
		return len(line) >= 3 && strings.Trim(line, "-+") == ""
	}
	if rule(lines[0]) {
		lines = lines[1:]
	}
	end := slices.IndexFunc(lines, func(line string) bool { return rule(line) || strings.TrimSpace(line) == "" })
	if end > 0 && rule(lines[end]) && slices.ContainsFunc(lines[:end], func(line string) bool {
		word, _, found := strings.Cut(strings.Replace(line, " =", ":", 1), ":")
		_, unknown := findKey(word)
		return found && unknown == ""
	}) {
		d.unread = true
		d.refuse(above+1, `this looks like front matter, which must be YAML between two lines of "---"`)
	}
}

func closes(line, opening string) bool {
	line = strings.TrimRight(line, " \t")
	return line == "---" || line == "..." || line == strings.TrimRight(opening, " \t")
}

func trimBlankLines(s string) string {
	first := len(s) - len(strings.TrimLeft(s, " \t\n"))
	last := len(strings.TrimRight(s, " \t\n"))
	if last == 0 {
		return ""
	}
	rest, _, _ := strings.Cut(s[last:], "\n")
	return s[strings.LastIndexByte(s[:first], '\n')+1 : last+len(rest)]
}

// looksLikeKeys errs towards yes: a misspelt key that passed as prose would
// drop a check or a scope without a word. In a closed block any line counts;
// without an end, only the first paragraph does.
func looksLikeKeys(block []string, closed bool) bool {
	known := map[string]bool{}
	for _, k := range Keys() {
		known[strings.ReplaceAll(k.Name, "-", "")] = true
	}
	blank, first := true, true
	for _, line := range block {
		if line = strings.TrimSpace(line); line == "" {
			if !closed && !blank {
				break
			}
			continue
		}
		if blank = false; line[0] == '#' {
			continue
		}
		if i := strings.IndexAny(line, ":="); i > 0 && i < 80 {
			word := strings.Trim(line[:i], `{"' `)
			if known[strings.ReplaceAll(text.Key(word), "-", "")] {
				return true
			}
			if closed && first && !strings.HasPrefix(line[i:], "://") && strings.Trim(text.Key(word), nameLetters) == "" && !strings.Contains(word, " ") {
				return true
			}
		}
		first = false
	}
	return blank && closed
}

// parseKeys reads the block, which has above lines before it in the file.
func (d *Draft) parseKeys(block []string, above int) {
	top, line, err := text.YAML(strings.Join(block, "\n") + "\n")
	if err != nil {
		d.unread = true
		d.refuse(above+max(line, 1), `front matter is not valid YAML: %v; line the keys up, and put quotes around a value that starts with * or [, or holds ": "`, err)
		return
	}
	if top == nil {
		return
	}
	if top.Kind != yaml.MappingNode {
		d.unread = true
		d.refuse(above+top.Line, `front matter must be lines of "key: value", with a space after the colon`)
		return
	}
	r := nodeReader{lines: block, budget: 2 * text.MaxMessage}
	for i := 0; i+1 < len(top.Content) && len(d.problems) < maxDraftProblems; i += 2 {
		line := above + top.Content[i].Line
		k, unknown := findKey(top.Content[i].Value)
		if unknown != "" {
			d.refuse(line, "%s", unknown)
			continue
		}
		if first, ok := d.values[k.Name]; ok {
			d.refuse(line, "%s is already set on line %d", k.Name, first.at.Line)
			continue
		}
		v, err := r.value(top.Content[i+1])
		if err != nil {
			d.refuse(line, "%s %v", k.Name, err)
			continue
		}
		v.level, v.at = fromBrief, Position{d.File, line}
		d.values[k.Name] = v
	}
}

// A nodeReader takes values from YAML as they were written, so `check: true`
// is a command and `model: 4.10` keeps its zero. It follows aliases no deeper
// than a flat list and within a budget of bytes, which defuses alias bombs.
type nodeReader struct {
	lines  []string
	budget int
}

func (r *nodeReader) value(n *yaml.Node) (value, error) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	items := []*yaml.Node{n}
	v := value{exact: n.Kind == yaml.SequenceNode}
	if v.exact {
		items = n.Content
	}
	for _, item := range items {
		if item.Kind == yaml.AliasNode {
			item = item.Alias
		}
		switch r.budget -= len(item.Value) + 1; {
		case r.budget < 0:
			return v, fmt.Errorf("is %w", &text.LimitError{What: "a brief", Limit: text.MaxMessage})
		case item.Kind != yaml.ScalarNode:
			return v, errors.New(`takes a value or a list of values; put quotes around one that holds ": " or braces`)
		case item.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(item.Tag, "!!") || r.opensWithBang(item):
			return v, errors.New("starts with !, which YAML would drop; put quotes around it")
		case item.Style == 0 && item.LineComment != "" && (strings.Count(item.Value, `"`)%2 == 1 || strings.Count(item.Value, "'")%2 == 1):
			return v, errors.New(`is cut short at " #", which starts a comment in YAML; put quotes around the whole value`)
		case item.Tag == "!!null":
			return v, errors.New("has no value (null); give it one or remove it")
		}
		v.items = append(v.items, item.Value)
	}
	return v, nil
}

// opensWithBang finds `check: ! grep x`, which YAML reads as the opposite check.
func (r *nodeReader) opensWithBang(n *yaml.Node) bool {
	if n.Line < 1 || n.Line > len(r.lines) || n.Column > 1000 {
		return false
	}
	column := 0
	for i := range r.lines[n.Line-1] {
		if column++; column == n.Column {
			return strings.HasPrefix(r.lines[n.Line-1][i:], "! ")
		}
	}
	return false
}
