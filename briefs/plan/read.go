package plan

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/text"
)

// ReadRequest reads a request, as JSON or YAML, from a file or from stdin for "-".
func ReadRequest(path string, files text.Files) (Request, error) {
	return read(path, files, parseRequest)
}

// ReadDraft reads a draft, as JSON or YAML, from a file or from stdin for "-".
func ReadDraft(path string, files text.Files) (Draft, error) {
	return read(path, files, parseDraft)
}

func read[T any](path string, files text.Files, from func(*node) (T, error)) (result T, err error) {
	doc, err := files.Read(path, text.MaxDocument, "a plan file")
	if path == "-" {
		path = "stdin"
	}
	var root *node
	if err == nil {
		root, err = parseTree(doc)
	}
	if err == nil {
		result, err = from(root)
	}
	if e, ok := errors.AsType[*lineError](err); ok {
		err = fmt.Errorf("%s:%d: %w", text.Escape(path), e.line, err)
	} else if err != nil {
		err = fmt.Errorf("%s: %w", text.Escape(path), err)
	}
	return result, err
}

func parseRequest(root *node) (r Request, err error) {
	f := readObject(root, &err, "the request", "objective", "roster", "evidence", "constraints", "about")
	r = Request{objective: f.required("objective"), roster: map[string]member{}, evidence: map[string]string{}}
	for _, n := range f.list("roster") {
		m := readObject(n, &err, "a roster entry",
			"member", "skill", "runner", "method", "capabilities", "scope_ceiling")
		name := m.required("member")
		runner, method := m.text("runner"), m.text("method")
		if _, ok := r.roster[name]; ok {
			f.fail(n, "member %s is repeated", text.QuoteShort(name))
		}
		if runner != "" && method != "" && runner != method {
			f.fail(n, "runner and method are one key, but differ for %s", text.QuoteShort(name))
		}
		r.roster[name] = member{m.text("skill"), cmp.Or(runner, method), m.get("runner") != nil && method == "", m.texts("scope_ceiling")}
	}
	if len(r.roster) == 0 {
		f.fail(root, "roster is missing or empty")
	}
	for _, n := range f.list("evidence") {
		s := readObject(n, &err, "a source", "source_id", "text")
		id := s.required("source_id")
		if _, ok := r.evidence[id]; ok {
			f.fail(n, "source id %s is repeated", text.QuoteShort(id))
		}
		if s.get("text") == nil {
			f.fail(n, "source %s has no text", text.QuoteShort(id))
		}
		r.evidence[id] = s.text("text")
	}
	if err != nil {
		return Request{}, err
	}
	if f.get("constraints") == nil {
		root.items = append(root.items, &node{kind: stringValue, key: "constraints"})
	}
	var b bytes.Buffer
	if err := canonical(&b, root); err != nil {
		return Request{}, err
	}
	r.digest = fmt.Sprintf("sha256:%x", sha256.Sum256(b.Bytes()))
	c := f.get("constraints")
	r.constraints = c.text
	if len(c.items) > 0 {
		b.Reset()
		err = canonical(&b, c)
		r.constraints = b.String()
	}
	return r, err
}

func parseDraft(root *node) (d Draft, err error) {
	f := readObject(root, &err, "the draft", "decision", "rationale", "missing_context", "assignments")
	decision := f.required("decision")
	d = Draft{
		propose:        text.SameKey(decision, "propose"),
		rationale:      f.text("rationale"),
		missingContext: f.texts("missing_context"),
	}
	if err == nil && !d.propose && !text.SameKey(decision, "needs_input") {
		f.fail(f.get("decision"), "%s", text.Unknown("decision", decision, []string{"propose", "needs_input"}))
	}
	items := f.list("assignments")
	if len(items) > briefs.MaxWave {
		return Draft{}, root.errorf("more than 1,000 assignments, the limit for a wave")
	}
	requestKeys := []string{"skill", "runner", "method", "evidence", "scope_ceiling", "authority_status"}
	keys := []string{"member", "task", "input_context", "source_ids", "needed_scope", "acceptance", "verification"}
	keys = append(keys, requestKeys...)
	for i, n := range items {
		a := readObject(n, &err, "an assignment", keys...)
		context, isObject := a.objectOrText("input_context")
		d.assignments = append(d.assignments, Assignment{
			Member:       a.text("member"),
			Task:         a.text("task"),
			InputContext: context, contextIsObject: isObject,
			SourceIDs:    a.texts("source_ids"),
			NeededScope:  a.texts("needed_scope"),
			Acceptance:   a.texts("acceptance"),
			Verification: joinCommands(a.texts("verification")),
		})
		if v := a.get("verification"); v != nil {
			if v.misread != nil {
				a.fail(v, "verification %v", v.misread)
			}
			for _, warning := range v.warnings {
				d.Warnings = append(d.Warnings, fmt.Sprintf("assignment %d: verification %s", i+1, warning))
			}
		}
		for _, key := range requestKeys {
			if a.get(key) != nil {
				warning := fmt.Sprintf("assignment %d: %s is left out; only the request decides it", i+1, key)
				d.Warnings = append(d.Warnings, warning)
			}
		}
	}
	if err != nil {
		return Draft{}, err
	}
	return d, nil
}

// joinCommands makes one command that passes only if each of them does.
func joinCommands(commands []string) string {
	if len(commands) > 1 {
		for i, command := range commands {
			// Without the group, "a && b || c" would pass when a fails, and a comment would hide the commands after it.
			if strings.ContainsAny(command, "#\n") {
				commands[i] = "(\n" + command + "\n)"
			} else if strings.Contains(command, ";") || strings.Contains(command, "||") {
				commands[i] = "( " + command + " )"
			}
		}
	}
	return strings.Join(commands, " && ")
}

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
