package briefs

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/wavedeck/wavedeck/internal/text"
)

// A level says where a value came from. The higher one wins.
type level int

const (
	unstated level = iota
	fromDefaults
	fromBrief
	fromFlag
)

// A value is what was written for one key, before it has a type.
type value struct {
	items  []string
	isList bool // written as a list, so its items are not split at commas
	level  level
	at     Position

	mistakes []mistake // found while reading its YAML; they matter only if no flag replaces the value
}

func valueKey[T any](name, help string, parse func(string) (T, error), field func(*Brief) *T) Key {
	return Key{Name: name, Type: One, Help: help, set: func(b *Brief, v value) (err error) {
		if len(v.items) != 1 {
			return errors.New("takes one value")
		}
		s := strings.TrimSpace(v.items[0])
		if s == "" {
			return errors.New("has no value")
		}
		parsed, err := parse(s)
		if err == nil {
			*field(b) = parsed
		}
		return err
	}}
}

func listKey[T any](
	name, help string, lines lineMeaning, parse func(value) ([]T, error), field func(*Brief) *[]T,
) Key {
	return Key{Name: name, Type: List, Help: help, lines: lines, set: func(b *Brief, v value) (err error) {
		if len(v.items) == 1 && strings.TrimSpace(v.items[0]) == "" {
			return errors.New("has no value")
		}
		*field(b), err = parse(v)
		return err
	}}
}

func switchKey(name, help string, field func(*Brief) *bool) Key {
	k := valueKey(name, help, text.Bool, field)
	k.Type = Switch
	return k
}

func choiceKey[T ~string](name, help string, field func(*Brief) *T, choices ...T) Key {
	var names []string
	for _, c := range choices {
		names = append(names, string(c))
	}
	k := valueKey(name, help, func(s string) (T, error) {
		if i := slices.IndexFunc(names, func(n string) bool { return text.SameKey(s, n) }); i >= 0 {
			return choices[i], nil
		}
		return "", errors.New(text.Unknown("value", s, names))
	}, field)
	k.Choices = names
	return k
}

// parseWord reads what will be an argument of git or an agent.
func parseWord(s string) (string, error) {
	if strings.HasPrefix(s, "-") || strings.ContainsFunc(s, text.IsControl) {
		return "", fmt.Errorf("%s starts with a hyphen or has a control character", text.QuoteShort(s))
	}
	return s, nil
}

func parseTitle(s string) (string, error) { return strings.Join(strings.Fields(s), " "), nil }

func parseLowerWord(s string) (string, error) { return parseWord(strings.ToLower(s)) }

func parseArgs(v value) ([]string, error) {
	if v.isList || len(v.items) != 1 {
		return v.items, nil
	}
	return text.Words(v.items[0])
}

func parseCommand(v value) ([]string, error) {
	words, err := parseArgs(v)
	if err == nil && (len(words) == 0 || words[0] == "") {
		return nil, errors.New("names no program")
	}
	return words, err
}

func parseGlobs(v value) ([]string, error) { return text.Globs(v.items, !v.isList) }

func parseChecks(v value) ([]string, error) {
	var checks []string
	for _, c := range v.items {
		c = strings.TrimSpace(c)
		switch {
		case c == "":
			return nil, errors.New("has an empty command")
		case c[0] == '-':
			// YAML reads `[ -f x ]` as a list of one.
			return nil, fmt.Errorf("%s is not a command; put quotes around one that starts with [", text.QuoteShort(c))
		}
		checks = append(checks, c)
	}
	return checks, nil
}

func parseSources(v value) ([]Source, error) {
	var sources []Source
	for _, path := range v.items {
		sources = append(sources, Source{Path: strings.TrimSpace(path)})
	}
	return sources, nil
}

func parseNames(v value) ([]string, error) {
	var names []string
	seen := map[string]bool{}
	for _, item := range v.items {
		for name := range strings.FieldsFuncSeq(item, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			if strings.ContainsFunc(name, text.IsControl) {
				return nil, fmt.Errorf("%s has a control character", text.QuoteShort(name))
			}
			if !seen[name] {
				seen[name] = true
				names = append(names, name)
			}
		}
	}
	return names, nil
}

func parseOwner(s string) (string, error) {
	owner, path, hasPath := strings.Cut(s, "@")
	goodOwner := owner != "" && len(owner) <= maxName && owner[0] != '-' && strings.Trim(owner, nameLetters) == ""
	goodPath := path != "" && !strings.ContainsFunc(path, text.IsControl)
	if !goodOwner || (hasPath && !goodPath) {
		return "", fmt.Errorf("%s is not OWNER or OWNER@PATH, with an OWNER of lower-case letters, digits and hyphens",
			text.QuoteShort(s))
	}
	return s, nil
}

func parseCount(s string) (int, error) {
	n, err := strconv.Atoi(s)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%s is not a whole number above 0", text.QuoteShort(s))
	}
	return n, nil
}

func parseDuration(s string) (time.Duration, error) {
	d, err := text.ParseDuration(strings.ToLower(strings.ReplaceAll(s, " ", "")))
	if err != nil || d <= 0 {
		return 0, fmt.Errorf("%s is not a time such as 90s, 10m, 1h or 7d", text.QuoteShort(s))
	}
	return d, nil
}

func parseSize(s string) (int, error) {
	unit := strings.TrimLeft(s, "0123456789.")
	n, err := strconv.ParseFloat(s[:len(s)-len(unit)], 64)
	switch strings.ToLower(strings.TrimSpace(unit)) {
	case "", "b", "bytes":
		// n is in bytes already.
	case "k", "kb", "kib":
		n *= 1 << 10
	case "m", "mb", "mib":
		n *= 1 << 20
	default:
		n = 0
	}
	if err != nil || n < 1 || n > 1<<30 {
		return 0, fmt.Errorf("%s is not a size such as 4096, 64KiB or 1MiB, up to 1024MiB", text.QuoteShort(s))
	}
	return int(n), nil
}

// ParseTokens reads a number of tokens, such as 50000, 500k or 1.5M.
func ParseTokens(s string) (int64, error) {
	unit := strings.TrimLeft(s, "0123456789._")
	n, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSuffix(s, unit), "_", ""), 64)
	switch strings.ToLower(strings.TrimSpace(unit)) {
	case "":
		if strings.Contains(s, ".") {
			n = 0 // 500.000 may mean half a million
		}
	case "k":
		n *= 1e3
	case "m":
		n *= 1e6
	default:
		n = 0
	}
	if err != nil || n < 1 || n > 1e12 {
		return 0, fmt.Errorf("%s is not a number of tokens such as 50000, 500k or 2M", text.QuoteShort(s))
	}
	return int64(math.Round(n)), nil
}
