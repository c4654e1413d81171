package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"go.yaml.in/yaml/v3"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/text"
)

type kind int

const (
	null kind = iota
	stringValue
	literal // a number, true or false
	list
	object
)

// A node is a value of JSON or YAML, with the line that it is on.
type node struct {
	kind      kind
	text      string // as written
	canonical string // a literal's canonical form; empty if JSON has none
	key       string // its key in the object above
	items     []*node
	line      int

	// For a command: how YAML may have changed it, and how it certainly has.
	warnings []string
	misread  error
}

type lineError struct {
	line    int
	message string
}

func (e *lineError) Error() string { return e.message }

func (n *node) errorf(format string, args ...any) error {
	return &lineError{n.line, fmt.Sprintf(format, args...)}
}

const maxDepth = 64

// parseTree reads JSON or YAML. JSON goes to its own library, because the YAML library refuses surrogate pairs.
func parseTree(doc string) (*node, error) {
	if json.Valid([]byte(doc)) {
		r := jsonReader{doc: doc, line: 1, Decoder: json.NewDecoder(strings.NewReader(doc))}
		r.UseNumber()
		return r.value(0)
	}
	root, line, err := text.YAML(doc)
	if err != nil {
		return nil, &lineError{max(line, 1), "neither JSON nor YAML: " + err.Error()}
	}
	if root == nil {
		return nil, errors.New("the file is empty")
	}
	r := yamlReader{budget: 2*len(doc) + 1<<20, commands: briefs.NewYAMLCommands(doc, root)}
	return r.value(root, 0)
}

type jsonReader struct {
	*json.Decoder
	doc          string
	offset, line int
}

func (r *jsonReader) value(depth int) (*node, error) {
	token, err := r.Token()
	if err != nil {
		return nil, err
	}
	end := int(r.InputOffset())
	r.line += strings.Count(r.doc[r.offset:end], "\n")
	r.offset = end
	n := &node{line: r.line}
	switch t := token.(type) {
	case string:
		n.kind, n.text = stringValue, t
	case bool:
		n.kind, n.text, n.canonical = literal, strconv.FormatBool(t), strconv.FormatBool(t)
	case json.Number:
		f, _ := t.Float64() // out of range gives an infinity, which has no canonical form
		n.kind, n.text, n.canonical = literal, t.String(), number(f)
	case json.Delim:
		n.kind = list
		if t == '{' {
			n.kind = object
		}
		return n, r.items(n, depth)
	}
	return n, nil
}

func (r *jsonReader) items(n *node, depth int) error {
	if depth == maxDepth {
		return n.errorf("nested more than %d deep, the limit for a plan file", maxDepth)
	}
	for r.More() {
		key := &node{}
		var err error
		if n.kind == object {
			if key, err = r.value(depth); err != nil {
				return err
			}
		}
		item, err := r.value(depth + 1)
		if err != nil {
			return err
		}
		item.key = key.text
		n.items = append(n.items, item)
	}
	_, err := r.Token()
	return err
}

type yamlReader struct {
	budget   int // the bytes that may still be read; it stops aliases from multiplying a small file
	commands *briefs.YAMLCommands
}

func (r *yamlReader) value(y *yaml.Node, depth int) (*node, error) {
	n := &node{line: y.Line}
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	r.budget -= len(y.Value) + 1
	if r.budget < 0 {
		return nil, n.errorf("its aliases expand past the limit for a plan file")
	}
	if depth > maxDepth {
		return nil, n.errorf("nested more than %d deep, the limit for a plan file", maxDepth)
	}
	if y.Kind == yaml.ScalarNode {
		return n, scalar(n, y)
	}
	n.kind = list
	if y.Kind == yaml.MappingNode {
		n.kind = object
	}
	var key *node
	for i, child := range y.Content {
		item, err := r.value(child, depth+1)
		switch {
		case err != nil:
			return nil, err
		case n.kind == list:
			n.items = append(n.items, item)
		case i%2 == 0:
			key = item
		default:
			item.key, item.line = key.text, key.line
			r.vetVerification(item, child)
			n.items = append(n.items, item)
		}
	}
	return n, nil
}

// vetVerification looks at the one key whose value becomes a check.
func (r *yamlReader) vetVerification(n *node, y *yaml.Node) {
	if n.kind == null || !text.SameKey(text.Clip(n.key, 80), "verification") {
		return
	}
	n.warnings, n.misread = r.commands.Vet(y)
}

func scalar(n *node, y *yaml.Node) error {
	n.kind, n.text = stringValue, y.Value
	switch y.Tag {
	case "!!null":
		n.kind, n.text = null, ""
	case "!!bool":
		n.kind, n.canonical = literal, strconv.FormatBool(strings.EqualFold(y.Value, "true"))
	case "!!int", "!!float":
		var f float64
		if y.Decode(&f) != nil {
			return n.errorf("%s is not a number", text.QuoteShort(y.Value))
		}
		n.kind, n.canonical = literal, number(f)
	}
	return nil
}

// number spells f as RFC 8785 does, which is how encoding/json spells all but -0.
func number(f float64) string {
	if f == 0 {
		return "0"
	}
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return ""
	}
	b, _ := json.Marshal(f)
	return string(b)
}

// canonical writes n in the JSON Canonicalization Scheme (RFC 8785).
func canonical(b *bytes.Buffer, n *node) error {
	switch n.kind {
	case null:
		b.WriteString("null")
	case stringValue:
		canonicalString(b, n.text)
	case literal:
		if n.canonical == "" {
			return n.errorf("%s is not a number that JSON can hold", text.QuoteShort(n.text))
		}
		b.WriteString(n.canonical)
	default:
		return canonicalItems(b, n)
	}
	return nil
}

func canonicalItems(b *bytes.Buffer, n *node) error {
	items, brackets := n.items, "[]"
	if n.kind == object {
		items, brackets = slices.Clone(items), "{}"
		slices.SortStableFunc(items, func(x, y *node) int {
			return slices.Compare(utf16.Encode([]rune(x.key)), utf16.Encode([]rune(y.key)))
		})
	}
	b.WriteByte(brackets[0])
	for i, item := range items {
		if i > 0 {
			b.WriteByte(',')
		}
		if n.kind == object {
			if i > 0 && items[i-1].key == item.key {
				return item.errorf("key %s is repeated", text.QuoteShort(item.key))
			}
			canonicalString(b, item.key)
			b.WriteByte(':')
		}
		if err := canonical(b, item); err != nil {
			return err
		}
	}
	b.WriteByte(brackets[1])
	return nil
}

// canonicalString cannot use json.Marshal, which always escapes U+2028 and U+2029.
func canonicalString(b *bytes.Buffer, s string) {
	b.WriteByte('"')
	for _, r := range s {
		if i := strings.IndexRune("\"\\\b\t\n\f\r", r); i >= 0 {
			b.Write([]byte{'\\', `"\btnfr`[i]})
		} else if r < 0x20 {
			fmt.Fprintf(b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	b.WriteByte('"')
}
