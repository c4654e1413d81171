package judges

import (
	"cmp"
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

// findScripts returns the "scripts" object.
func findScripts(document string) (found packageScripts, ok bool) {
	if found.start, found.end, ok = findKey(document, "scripts"); !ok || found.end == 0 {
		return found, false
	}
	return found, json.Unmarshal([]byte(document[found.start:found.end]), &found.commands) == nil
}

// findKey returns the place of a top-level key's last value, which is the one that npm reads. It is 0 for a missing key.
func findKey(document, name string) (start, end int, isJSON bool) {
	body := strings.TrimPrefix(document, "\uFEFF")
	decoder := json.NewDecoder(strings.NewReader(body))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return 0, 0, false
	}
	for decoder.More() {
		key, err := decoder.Token()
		var value json.RawMessage
		if err != nil || decoder.Decode(&value) != nil {
			return 0, 0, false
		}
		if key == name {
			end = len(document) - len(body) + int(decoder.InputOffset())
			start = end - len(value)
		}
	}
	return start, end, true
}

// withBaseSections gives the work's package.json the base's settings of test runners and linters.
func withBaseSections(base, work string) string {
	for _, name := range []string{"jest", "mocha", "ava", "tap", "c8", "nyc", "eslintConfig", "eslintIgnore", "config"} {
		baseStart, baseEnd, _ := findKey(base, name)
		start, end, _ := findKey(work, name)
		switch value := base[baseStart:baseEnd]; {
		case end > 0:
			work = work[:start] + cmp.Or(value, "{}") + work[end:]
		case value != "":
			work = strings.Replace(work, "{", "{\n  \""+name+"\": "+value+",", 1)
		}
	}
	return work
}

// readScripts returns the scripts as rules. Each needs those that npm runs before and after it.
func readScripts(document string) map[string]rule {
	found, _ := findScripts(document)
	rules := map[string]rule{}
	for name, value := range found.commands {
		script := rule{needs: []string{"pre" + name, "post" + name}}
		_ = json.Unmarshal(value, &script.commands) // npm ignores a script that is not a string
		rules[name] = script
	}
	return rules
}
