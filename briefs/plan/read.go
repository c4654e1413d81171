package plan

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/text"
)

// ReadRequest reads a request, as JSON or YAML, from a file or from stdin for "-".
func ReadRequest(path string, stdin io.Reader) (Request, error) {
	return read(path, stdin, parseRequest)
}

// ReadDraft reads a draft, as JSON or YAML, from a file or from stdin for "-".
func ReadDraft(path string, stdin io.Reader) (Draft, error) {
	return read(path, stdin, parseDraft)
}

func read[T any](path string, stdin io.Reader, from func(*node) (T, error)) (result T, err error) {
	var doc string
	if path == "-" {
		path = "stdin"
		doc, err = text.Read(stdin, text.MaxDocument, "a plan file")
	} else {
		doc, err = text.ReadFile(path, text.MaxDocument, "a plan file")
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
