package verify

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// withBaseScripts returns the work's package.json with the base's scripts. A new script stays, unless npm would run it
// before or after one of the base's. All other text stays as it is, because a check may test its format.
func withBaseScripts(base, work string) string {
	old, ok := findScripts(base)
	if !ok || len(old.commands) == 0 {
		return work
	}
	now, ok := findScripts(work)
	if !ok {
		return base
	}
	wanted := maps.Clone(old.commands)
	var added strings.Builder
	for _, name := range slices.Sorted(maps.Keys(now.commands)) {
		if !old.has(name) && !old.has(strings.TrimPrefix(name, "pre")) && !old.has(strings.TrimPrefix(name, "post")) {
			wanted[name] = now.commands[name]
			key, _ := json.Marshal(name) // a string always encodes
			added.WriteString(",\n    " + string(key) + ": " + string(now.commands[name]))
		}
	}
	if maps.EqualFunc(wanted, now.commands, slices.Equal) {
		return work
	}
	entries := strings.TrimRight(base[old.start:old.end-1], " \t\r\n")
	closing := base[old.start+len(entries) : old.end]
	return work[:now.start] + entries + added.String() + closing + work[now.end:]
}

// packageScripts is the "scripts" object of a package.json, and its place in the text.
type packageScripts struct {
	commands   map[string]json.RawMessage
	start, end int
}

func (s packageScripts) has(name string) bool { return s.commands[name] != nil }

// findScripts returns the last "scripts" object, which is the one that npm reads.
func findScripts(document string) (found packageScripts, ok bool) {
	body := strings.TrimPrefix(document, "\uFEFF")
	decoder := json.NewDecoder(strings.NewReader(body))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return found, false
	}
	for decoder.More() {
		key, err := decoder.Token()
		var value json.RawMessage
		if err != nil || decoder.Decode(&value) != nil {
			return found, false
		}
		if key == "scripts" {
			end := len(document) - len(body) + int(decoder.InputOffset())
			found = packageScripts{start: end - len(value), end: end}
			ok = json.Unmarshal(value, &found.commands) == nil
		}
	}
	return found, ok
}
