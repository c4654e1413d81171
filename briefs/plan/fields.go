package plan

import (
	"bytes"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
)

// fields reads an object by key. It keeps the first error, and goes on reading.
//
// It also normalises what it reads: keys get their usual spelling, a single value becomes a list where one is
// expected, and nulls are dropped. A request then has the same digest however it was typed.
type fields struct {
	object *node
	err    *error
}

func (f fields) fail(n *node, format string, args ...any) {
	if *f.err == nil {
		*f.err = n.errorf(format, args...)
	}
}

func readObject(n *node, err *error, what string, keys ...string) fields {
	f := fields{n, err}
	if n.kind != object {
		f.fail(n, "%s must be an object, with keys such as %q", what, keys[0])
		return fields{&node{line: n.line}, err}
	}
	seen := map[string]bool{}
	for _, item := range n.items {
		i := slices.IndexFunc(keys, func(k string) bool { return text.SameKey(text.Clip(item.key, 80), k) })
		if i < 0 {
			f.fail(item, "in %s, %s", what, text.Unknown("key", item.key, keys))
			break
		}
		item.key = keys[i]
		if seen[item.key] {
			f.fail(item, "key %q is repeated", item.key)
		}
		seen[item.key] = true
	}
	n.items = slices.DeleteFunc(n.items, func(item *node) bool { return item.kind == null })
	return f
}

func (f fields) get(key string) *node {
	if i := slices.IndexFunc(f.object.items, func(n *node) bool { return n.key == key }); i >= 0 {
		return f.object.items[i]
	}
	return nil
}

func (f fields) asText(key string, n *node) string {
	if n.kind != stringValue && n.kind != literal {
		f.fail(n, `%s takes text; put quotes around a value that holds ": "`, key)
	}
	n.kind = stringValue
	return n.text
}

func (f fields) text(key string) string {
	if n := f.get(key); n != nil {
		return f.asText(key, n)
	}
	return ""
}

func (f fields) required(key string) string {
	s := f.text(key)
	if blank(s) {
		f.fail(f.object, "%s is missing or empty", key)
	}
	return s
}

func (f fields) list(key string) []*node {
	n := f.get(key)
	if n == nil {
		return nil
	}
	if n.kind != list {
		only := *n
		n.kind, n.items = list, []*node{&only}
	}
	return n.items
}

func (f fields) texts(key string) []string {
	all := []string{}
	for _, n := range f.list(key) {
		all = append(all, f.asText(key, n))
	}
	return all
}

// objectOrText returns an object as canonical JSON, and any other value as its lines of text.
func (f fields) objectOrText(key string) (value string, isObject bool) {
	n := f.get(key)
	if n == nil || n.kind != object {
		return strings.Join(f.texts(key), "\n"), false
	}
	var b bytes.Buffer
	if err := canonical(&b, n); err != nil && *f.err == nil {
		*f.err = err
	}
	return b.String(), true
}
