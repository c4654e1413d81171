package briefs

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wavedeck/wavedeck/internal/text"
)

// A yamlReader takes values from front matter as they were written, so `check: true` is a command and `model: 4.10`
// keeps its zero. It also finds the places where YAML changes a value in a way that its author did not expect.
type yamlReader struct {
	lines []string
	root  *yaml.Node

	// budget is the number of bytes that may still be read. It stops aliases from multiplying a small file.
	budget int

	// spaced has each scalar as it reads with a blank line after every line. See unfolded.
	spaced map[*yaml.Node]string
}

func (r *yamlReader) read(key Key, node *yaml.Node) (value, error) {
	node = followAlias(node)
	v := value{isList: node.Kind == yaml.SequenceNode}
	items := []*yaml.Node{node}
	if v.isList {
		items = node.Content
	}
	for _, item := range items {
		item = followAlias(item)
		if err := r.checkScalar(item); err != nil {
			return v, err
		}
		if commentLooksLikeValue(item) {
			v.mistakes = append(v.mistakes, mistake{message: fmt.Sprintf(
				"ends before %s, which YAML takes for a comment; if it is not one, put quotes around the whole value",
				text.QuoteShort(item.LineComment))})
		}
		switch key.lines {
		case linesAreItems:
			v.items = append(v.items, nonBlankLines(r.unfolded(item, "\n"))...)
		case linesAreCommands:
			v.items = append(v.items, item.Value)
			v.mistakes = append(v.mistakes, joinedCommands(r.unfolded(item, foldMark))...)
		case linesAreWords:
			v.items = append(v.items, item.Value)
		}
	}
	return v, nil
}

// A YAMLCommands finds what YAML does to the shell commands of a document that is not a brief.
type YAMLCommands struct{ reader yamlReader }

// NewYAMLCommands takes a document and its parsed root.
func NewYAMLCommands(doc string, root *yaml.Node) *YAMLCommands {
	return &YAMLCommands{yamlReader{lines: strings.Split(doc, "\n"), root: root, budget: 2 * text.MaxDocument}}
}

// Vet holds a command, or a list of them, to the rules for a check in front matter.
// Each message follows the name of the key.
func (c *YAMLCommands) Vet(node *yaml.Node) (warnings []string, err error) {
	v, err := c.reader.read(Key{lines: linesAreCommands}, node)
	if err != nil {
		return nil, err
	}
	for _, m := range v.mistakes {
		if m.certain {
			return nil, errors.New(m.message)
		}
		warnings = append(warnings, m.message)
	}
	return warnings, nil
}

func followAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (r *yamlReader) checkScalar(node *yaml.Node) error {
	r.budget -= len(node.Value) + 1
	hasOwnTag := node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!")
	hasOpenQuote := strings.Count(node.Value, `"`)%2 == 1 || strings.Count(node.Value, "'")%2 == 1
	switch {
	case r.budget < 0:
		return fmt.Errorf("is %w", &text.LimitError{What: "a brief", Limit: text.MaxMessage})
	case node.Kind != yaml.ScalarNode:
		return errors.New(`takes a value or a list of values; put quotes around one that holds ": " or braces`)
	case hasOwnTag || r.startsWithBang(node):
		return errors.New("starts with !, which YAML would drop; put quotes around it")
	case endsAtComment(node) && hasOpenQuote:
		return errors.New(`is cut short at " #", which starts a comment in YAML; put quotes around the whole value`)
	case node.Tag == "!!null":
		return errors.New("has no value (null); give it one or remove it")
	}
	return nil
}

// startsWithBang finds `check: ! grep x`, which YAML reads as the opposite check.
func (r *yamlReader) startsWithBang(node *yaml.Node) bool {
	if node.Line < 1 || node.Line > len(r.lines) || node.Column > 1000 {
		return false
	}
	line := r.lines[node.Line-1]
	column := 0
	for offset := range line {
		column++
		if column == node.Column {
			return strings.HasPrefix(line[offset:], "! ")
		}
	}
	return false
}

// endsAtComment reports whether a value without quotes is followed by " #".
func endsAtComment(node *yaml.Node) bool { return node.Style == 0 && node.LineComment != "" }

// commentLooksLikeValue finds `grep -c #include a.c` and `lint # first && test`.
func commentLooksLikeValue(node *yaml.Node) bool {
	if !endsAtComment(node) {
		return false
	}
	comment := node.LineComment
	afterHash := strings.TrimLeft(comment, "#")
	touchesHash := afterHash != "" && afterHash == strings.TrimLeft(afterHash, " \t")
	return touchesHash || strings.Contains(comment, "&&") || strings.Contains(comment, "||")
}

// foldMark stands for a line break that YAML turned into a space. No command can hold this character.
const foldMark = "\x00"

// unfolded returns the value of a scalar, with mark in place of each space that was a line break in the file.
//
// The YAML library does not say where it joined lines. But in every style, YAML keeps a line break that is followed
// by a blank line. So parse the front matter again with blank lines added, and compare the two values.
func (r *yamlReader) unfolded(node *yaml.Node, mark string) string {
	folded := node.Value
	if !strings.Contains(folded, " ") {
		return folded
	}
	if r.spaced == nil {
		r.spaced = map[*yaml.Node]string{}
		if root, _, err := text.YAML(strings.Join(r.lines, "\n\n") + "\n"); err == nil && root != nil {
			r.pairScalars(r.root, root)
		}
	}
	spaced := r.spaced[node]
	var b strings.Builder
	for i := range len(folded) {
		afterBreaks := strings.TrimLeft(spaced, "\n")
		atBreak := len(afterBreaks) < len(spaced)
		switch {
		case folded[i] == '\n':
			b.WriteByte('\n')
			spaced = afterBreaks
		case folded[i] == ' ' && atBreak:
			b.WriteString(mark)
			spaced = afterBreaks
		default:
			b.WriteByte(folded[i])
			spaced = strings.TrimPrefix(afterBreaks, folded[i:i+1])
		}
	}
	return b.String()
}

func (r *yamlReader) pairScalars(original, spaced *yaml.Node) {
	r.spaced[original] = spaced.Value
	for i := range min(len(original.Content), len(spaced.Content)) {
		r.pairScalars(original.Content[i], spaced.Content[i])
	}
}

// nonBlankLines returns s itself if it is blank, so that an empty value is still reported.
func nonBlankLines(s string) []string {
	if isBlank(s) {
		return []string{s}
	}
	return slices.DeleteFunc(strings.Split(s, "\n"), isBlank)
}

// joinedCommands reports the first place where YAML seems to have joined two commands, or the first place where it
// certainly has. The argument has foldMark at each join.
func joinedCommands(command string) []mistake {
	const advice = `; start each command with "- ", or write | after the colon to keep the lines`
	lines := strings.Split(command, foldMark)
	var found []mistake
	for i := 1; i < len(lines); i++ {
		above, below := strings.TrimSpace(lines[i-1]), strings.TrimSpace(lines[i])
		if strings.HasSuffix(above, `\`) {
			return []mistake{{
				message: `has a line that ends with \, but YAML joins the lines first; remove the \`,
				certain: true,
			}}
		}
		if continuesCommand(above, below) {
			continue
		}
		message := fmt.Sprintf("is one command, because YAML joins the line %s to the line above it",
			text.QuoteShort(below)) + advice
		sameProgram := firstWord(below) == firstWord(above) || firstWord(below) == firstWord(lines[0])
		if sameProgram || firstWord(below) == "-" {
			return []mistake{{message: message, certain: true}}
		}
		if found == nil {
			found = []mistake{{message: message}}
		}
	}
	return found
}

// continuesCommand reports whether two lines are plainly one wrapped command line.
func continuesCommand(above, below string) bool {
	for _, operator := range []string{"&", "|", ";", "(", "{", " then", " do", " else"} {
		if strings.HasSuffix(above, operator) {
			return true
		}
	}
	startsWithOptionOrOperator := strings.IndexAny(below, "-&|;<>)}") == 0 || strings.HasPrefix(below, "2>")
	return startsWithOptionOrOperator && firstWord(below) != "-"
}

func firstWord(s string) string {
	word, _, _ := strings.Cut(strings.TrimSpace(s), " ")
	return word
}
