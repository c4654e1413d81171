package settings

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/wavedeck/wavedeck/internal/text"
)

// An entry is a key with its whole path, however the file nests it. Values are
// kept as written, so that `check = true` is the command "true".
type entry struct {
	path      []string
	values    []string
	isList    bool
	isHeading bool // a table, with no value
	line      int
}

func (e entry) name() string { return text.Escape(text.Clip(strings.Join(e.path, "."), 120)) }

// canonicalName is the same for every spelling of a key.
func (e entry) canonicalName() string {
	return strings.ReplaceAll(text.Key(strings.Join(e.path, "\x00")), "-", "")
}

func (e entry) isUnder(heading []string) bool {
	n := len(heading)
	return n > 0 && len(e.path) > n && slices.Equal(e.path[:n], heading)
}

// entries walks the syntax tree, because decoding into a struct loses the lines.
func entries(doc string) iter.Seq2[entry, error] {
	return func(yield func(entry, error) bool) {
		w := walker{doc: doc, line: 1, yield: yield}
		var p unstable.Parser
		p.Reset([]byte(doc))
		var table []string
		for p.NextExpression() {
			more := true
			switch n := p.Expression(); n.Kind {
			case unstable.Table:
				e := w.entry(nil, n)
				table = e.path
				e.isHeading = true
				more = yield(e, nil)
			case unstable.ArrayTable:
				e := w.entry(nil, n)
				yield(e, fmt.Errorf("write [%s] with single brackets", e.name()))
				return
			case unstable.KeyValue:
				more = w.yieldKeyValue(table, n)
			}
			if !more {
				return
			}
		}
		if err := p.Error(); err != nil {
			if e, ok := errors.AsType[*unstable.ParserError](err); ok && e.Highlight != nil {
				w.seek(int(p.Range(e.Highlight).Offset))
			}
			hint := text.PasteHint(doc, w.line)
			yield(entry{line: w.line}, fmt.Errorf("not valid TOML: %s%s", text.Escape(err.Error()), hint))
		}
	}
}

// A walker counts lines as it moves through a file.
type walker struct {
	doc          string
	offset, line int
	yield        func(entry, error) bool
}

func (w *walker) seek(offset int) {
	if offset > w.offset && offset <= len(w.doc) {
		w.line += strings.Count(w.doc[w.offset:offset], "\n")
		w.offset = offset
	}
}

func (w *walker) entry(parent []string, n *unstable.Node) entry {
	path := slices.Clone(parent)
	for keys := n.Key(); keys.Next(); {
		w.seek(int(keys.Node().Raw.Offset))
		path = append(path, string(keys.Node().Data))
	}
	return entry{path: path, line: w.line}
}

// yieldKeyValue yields a key, and the keys inside it if it is an inline table. It reports whether to go on.
func (w *walker) yieldKeyValue(parent []string, n *unstable.Node) bool {
	e := w.entry(parent, n)
	switch v := n.Value(); v.Kind {
	case unstable.InlineTable:
		e.isHeading = true
		if !w.yield(e, nil) {
			return false
		}
		for pairs := v.Children(); pairs.Next(); {
			if !w.yieldKeyValue(e.path, pairs.Node()) {
				return false
			}
		}
		return true
	case unstable.Array:
		e.isList = true
		for items := v.Children(); items.Next(); {
			if k := items.Node().Kind; k == unstable.Array || k == unstable.InlineTable {
				return w.yield(e, fmt.Errorf("%s takes a list of plain values", e.name()))
			}
			e.values = append(e.values, string(items.Node().Data))
		}
	default:
		e.values = []string{string(v.Data)}
	}
	return w.yield(e, nil)
}
