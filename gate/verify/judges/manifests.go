package judges

import (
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
