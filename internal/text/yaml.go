package text

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAML parses one document, without expanding its aliases. The root is nil if
// there is nothing but comments. An error comes with its line, or 0.
func YAML(doc string) (root *yaml.Node, line int, err error) {
	// yaml.Unmarshal would silently drop whatever follows the first
	// document, such as a key indented less than the one above it.
	dec := yaml.NewDecoder(strings.NewReader(doc))
	for {
		var n yaml.Node
		err := dec.Decode(&n)
		switch {
		case errors.Is(err, io.EOF):
			return root, 0, nil
		case err != nil:
			line, message := splitYAMLError(err)
			tabIndented := strings.HasPrefix(doc, "\t") || strings.Contains(doc, "\n\t")
			if tabIndented && strings.Contains(message, "cannot start any token") {
				message += "; indent with spaces, not tabs"
			}
			return nil, line, errors.New(message + PasteHint(doc, max(line, 1)))
		case n.Content[0].Tag == "!!null":
			continue // an empty document
		case root != nil:
			return nil, n.Line, errors.New("a second document starts here")
		default:
			root = n.Content[0]
		}
	}
}

// splitYAMLError separates the line number from the rest of the YAML library's message.
func splitYAMLError(err error) (line int, message string) {
	message = strings.TrimPrefix(err.Error(), "yaml: ")
	if where, rest, ok := strings.Cut(message, ": "); ok {
		if n, err := strconv.Atoi(strings.TrimPrefix(where, "line ")); err == nil {
			line, message = n, rest
		}
	}
	// The library's parser counts lines from 0, and its scanner from 1.
	for _, expected := range []string{"key", "','", "'-'", "node", "<document start>"} {
		if strings.HasPrefix(message, "did not find expected "+expected) {
			line++
		}
	}
	return line, Escape(Clip(message, 200))
}
