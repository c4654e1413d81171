package plan

import (
	"slices"

	"github.com/wavedeck/wavedeck/internal/text"
)

// fields reads an object by key. It rewrites what it reads to the clean form
// (a key's usual case, a list for a lone value, no nulls), so that a request
// has one digest however it was typed. It keeps the first error and reads on.
type fields struct {
	of  *node
	err *error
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
		if item.key = keys[i]; seen[item.key] {
			f.fail(item, "key %q is repeated", item.key)
		}
		seen[item.key] = true
	}
	n.items = slices.DeleteFunc(n.items, func(item *node) bool { return item.kind == null })
	return f
}

func (f fields) get(key string) *node {
	if i := slices.IndexFunc(f.of.items, func(n *node) bool { return n.key == key }); i >= 0 {
		return f.of.items[i]
	}
	return nil
}

func (f fields) asText(key string, n *node) string {
	if n.kind != str && n.kind != literal {
		f.fail(n, `%s takes text; put quotes around a value that holds ": "`, key)
	}
	n.kind = str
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
		f.fail(f.of, "%s is missing or empty", key)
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
