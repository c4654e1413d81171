package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wavedeck/wavedeck/internal/text"
)

type kind int

const (
	null kind = iota
	str
	literal // a number, true or false
	list
	object
)

// A node is a value of JSON or YAML, with the line that it is on.
type node struct {
	kind  kind
	text  string // as written
	canon string // a literal's canonical form; empty if JSON has none
	key   string // its key in the object above
	items []*node
	line  int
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

// parseTree reads JSON with the JSON library, as YAML's refuses surrogate pairs.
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
	r := yamlReader{budget: 2*len(doc) + 1<<20}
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
	r.line, r.offset = r.line+strings.Count(r.doc[r.offset:end], "\n"), end
	n := &node{line: r.line}
	switch t := token.(type) {
	case string:
		n.kind, n.text = str, t
	case bool:
		n.kind, n.text, n.canon = literal, strconv.FormatBool(t), strconv.FormatBool(t)
	case json.Number:
		f, _ := t.Float64() // out of range gives an infinity, which has no canonical form
		n.kind, n.text, n.canon = literal, t.String(), number(f)
	case json.Delim:
		if n.kind = list; t == '{' {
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
		item.key, n.items = key.text, append(n.items, item)
	}
	_, err := r.Token()
	return err
}

// A yamlReader expands aliases within a budget, which defuses alias bombs.
type yamlReader struct{ budget int }

func (r *yamlReader) value(y *yaml.Node, depth int) (*node, error) {
	n := &node{line: y.Line}
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	if r.budget -= len(y.Value) + 1; r.budget < 0 {
		return nil, n.errorf("its aliases expand past the limit for a plan file")
	}
	if depth > maxDepth {
		return nil, n.errorf("nested more than %d deep, the limit for a plan file", maxDepth)
	}
	if y.Kind == yaml.ScalarNode {
		return n, scalar(n, y)
	}
	if n.kind = list; y.Kind == yaml.MappingNode {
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
			item.key, item.line, n.items = key.text, key.line, append(n.items, item)
		}
	}
	return n, nil
}

func scalar(n *node, y *yaml.Node) error {
	n.kind, n.text = str, y.Value
	switch y.Tag {
	case "!!null":
		n.kind, n.text = null, ""
	case "!!bool":
		n.kind, n.canon = literal, strconv.FormatBool(strings.EqualFold(y.Value, "true"))
	case "!!int", "!!float":
		var f float64
		if y.Decode(&f) != nil {
			return n.errorf("%s is not a number", quote(y.Value))
		}
		n.kind, n.canon = literal, number(f)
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
