package judges

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// tomlJudges returns the keys of a manifest that set up its tests. A * stands for each table of a list.
func tomlJudges(name string) []string {
	switch name {
	case "pyproject.toml":
		return strings.Fields("tool.pytest tool.coverage tool.tox tool.ruff tool.mypy tool.pyright project.entry-points.pytest11")
	case "Cargo.toml":
		return strings.Fields(`package.autotests lib.test lib.doctest lib.harness bin.*.test bin.*.harness test
			workspace.default-members workspace.exclude profile.test profile.dev.overflow-checks profile.dev.debug-assertions`)
	}
	return nil
}

// A table is a part of someone else's manifest, which may have any shape.
type table = map[string]any

// withBaseKeys gives the work's manifest the base's values of some keys. The text stays as it is if none differs.
func withBaseKeys(base, work string, keys []string) string {
	var old, now table
	if toml.Unmarshal([]byte(base), &old) != nil || toml.Unmarshal([]byte(work), &now) != nil || now == nil {
		return base
	}
	differs := false
	for _, key := range keys {
		differs = copyKey(old, now, strings.Split(key, ".")) || differs
	}
	restored, err := toml.Marshal(now)
	switch {
	case !differs:
		return work
	case err != nil:
		return base
	}
	return string(restored) + "\n"
}

// copyKey makes the value at a path the same as in old, and reports whether that changed it.
func copyKey(old, now table, path []string) (changed bool) {
	name := path[0]
	switch {
	case reflect.DeepEqual(old[name], now[name]):
		return false
	case len(path) == 1 && old[name] == nil:
		delete(now, name)
		return true
	case len(path) == 1:
		now[name] = old[name]
		return true
	case path[1] == "*":
		before, _ := old[name].([]any)
		items, _ := now[name].([]any)
		for i, item := range items {
			var was table
			if i < len(before) {
				was, _ = before[i].(table)
			}
			is, isTable := item.(table)
			changed = isTable && copyKey(was, is, path[2:]) || changed
		}
		return changed
	}
	was, _ := old[name].(table)
	is, isTable := now[name].(table)
	if !isTable {
		is = table{}
	}
	if changed = copyKey(was, is, path[1:]); changed {
		now[name] = is
	}
	return changed
}

// withBaseINISections is withBaseKeys for a setup.cfg.
func withBaseINISections(base, work string) string {
	sections := regexp.MustCompile(`(?m)^\[(tool:pytest|coverage:\w+|flake8|mypy.*)\].*(\n[^\[\n].*|\n$)*`)
	old := sections.FindAllString(base, -1)
	if slices.Equal(old, sections.FindAllString(work, -1)) {
		return work
	}
	return sections.ReplaceAllString(work, "") + "\n" + strings.Join(old, "\n") + "\n"
}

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
