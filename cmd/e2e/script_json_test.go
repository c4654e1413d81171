package e2e_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// checkJSON is the command "json PATH TEXT", or "json PATH ~ REGEXP".
func checkJSON(ts *testscript.TestScript, negated bool, args []string) {
	isPattern := len(args) == 3 && args[1] == "~"
	if len(args) != 2 && !isPattern {
		ts.Fatalf("usage: json PATH TEXT, or json PATH ~ REGEXP")
	}
	got, want := jsonText(ts, args[0]), args[len(args)-1]
	matches := got == want
	if isPattern {
		var err error
		matches, err = regexp.MatchString("(?m)"+want, got)
		ts.Check(err)
	}
	if matches && negated {
		ts.Fatalf("%s is %q, and should not match %q", args[0], got, want)
	}
	if !matches && !negated {
		ts.Fatalf("%s is %q, want %q", args[0], got, want)
	}
}

// jsonText returns the values at a path of the last command's stdout, joined by spaces.
func jsonText(ts *testscript.TestScript, path string) string {
	values := []json.RawMessage{[]byte(ts.ReadFile("stdout"))}
	for step := range strings.SplitSeq(path, ".") {
		var children []json.RawMessage
		for _, value := range values {
			found, err := jsonStep(value, step)
			if err != nil {
				ts.Fatalf("%s, at %q: %v", path, step, err)
			}
			children = append(children, found...)
		}
		values = children
	}
	var texts []string
	for _, value := range values {
		text := string(value)
		if bytes.HasPrefix(value, []byte(`"`)) {
			ts.Check(json.Unmarshal(value, &text))
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, " ")
}

// jsonStep follows one step of a path: a key, an index, "*" for every item, or "len" for the number of items.
func jsonStep(value json.RawMessage, step string) ([]json.RawMessage, error) {
	var items []json.RawMessage
	if json.Unmarshal(value, &items) != nil {
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(value, &fields); err != nil {
			return nil, err
		}
		if field, found := fields[step]; found {
			return []json.RawMessage{field}, nil
		}
		return nil, errors.New("no such key")
	}
	index, err := strconv.ParseUint(step, 10, 31)
	switch {
	case items == nil:
		return nil, errors.New("the value before it is null")
	case step == "*":
		return items, nil
	case step == "len":
		return []json.RawMessage{[]byte(strconv.Itoa(len(items)))}, nil
	case err != nil || int(index) >= len(items):
		return nil, fmt.Errorf("no such item in an array of %d", len(items))
	}
	return items[index : index+1], nil
}
