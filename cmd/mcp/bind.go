package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/cmd/api"
	"github.com/wavedeck/wavedeck/internal/text"
)

// bind puts a call's arguments into the request that params point to. It takes what a model plainly meant: a single
// value for a list, a number for a text, an underscore for a dash, and an empty value for none.
func (s *server) bind(verb *api.Verb, params []api.Param, encoded []byte) error {
	var arguments map[string]json.RawMessage
	if len(encoded) > 0 && json.Unmarshal(encoded, &arguments) != nil {
		return errors.New("the arguments are not a JSON object")
	}
	var given []string
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		p, err := findParam(params, name)
		if err != nil {
			return err
		}
		raw := arguments[name]
		if slices.Contains([]string{"null", "[]", `""`}, string(raw)) {
			continue
		}
		if err := setValue(p, raw); err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
		if p.Given != nil {
			*p.Given = true
		}
		if string(raw) != "false" {
			given = append(given, p.Name)
		}
	}
	for _, p := range params {
		isRequired := p.Required || (p.Unless != nil && !*p.Unless)
		if isRequired && !slices.Contains(given, p.Name) {
			return fmt.Errorf("the argument %q is missing", p.Name)
		}
	}
	for _, name := range given {
		if !s.takes(name) {
			return fmt.Errorf("the MCP server does not take %q, unless it was started with --allow-unsafe; "+
				"ask a person to run the command", name)
		}
	}
	return verb.CheckExclusive(func(name string) bool { return slices.Contains(given, name) }, "")
}

// findParam also finds the workers of a verb by "name" or "names", whichever it has.
func findParam(params []api.Param, name string) (api.Param, error) {
	var names []string
	for _, p := range params {
		if text.SameKey(name, p.Name) {
			return p, nil
		}
		names = append(names, p.Name)
	}
	for _, p := range params {
		if p.Workers && p.Place != api.Flag && (name == "name" || name == "names") {
			return p, nil
		}
	}
	return api.Param{}, errors.New(text.Unknown("argument", name, names))
}

func setValue(p api.Param, raw json.RawMessage) error {
	words, isList, err := wordsOf(raw)
	if err != nil {
		return err
	}
	if list, takesList := p.Value.(*[]string); takesList {
		if *list = words; p.Place == api.AfterDash && !isList {
			*list, err = text.Words(words[0])
		}
		return err
	}
	if names, isSwitch := p.Value.(*api.NamesSwitch); isSwitch {
		if names.On, err = strconv.ParseBool(words[0]); err != nil || isList {
			names.On, names.Names = true, words
		}
		return nil
	}
	if len(words) > 1 && !p.Workers {
		return errors.New("takes one value, not a list")
	}
	word := strings.Join(words, ",")
	switch value := p.Value.(type) {
	case *string:
		*value = word
	case *bool:
		*value, err = text.Bool(word)
	case *int:
		*value, err = strconv.Atoi(word)
	case *time.Duration:
		if *value, err = text.ParseDuration(word); err != nil {
			return fmt.Errorf("%s is not a duration; write 90s or 5m", text.QuoteShort(word))
		}
	}
	return err
}

// wordsOf spells a value, or each item of a list, as a command line would have it.
func wordsOf(raw json.RawMessage) (words []string, isList bool, err error) {
	var items []json.RawMessage
	if isList = json.Unmarshal(raw, &items) == nil; !isList {
		items = []json.RawMessage{raw}
	}
	for _, item := range items {
		word := string(item)
		switch item[0] {
		case '{', '[':
			return nil, isList, errors.New("takes plain values")
		case '"':
			_ = json.Unmarshal(item, &word) // the decoder has accepted it already
		}
		words = append(words, word)
	}
	if len(words) == 0 {
		return nil, isList, errors.New("is an empty list")
	}
	return words, isList, nil
}
