package tui

import (
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"
)

func (m *model) startFilter(row) tea.Cmd {
	m.filter = newTextField("/", "name, state, agent or goal")
	m.filter.SetValue(m.workers.filter)
	return nil
}

func (m *model) filterInput(msg tea.Msg) {
	switch keyName(msg) {
	case "esc", "ctrl+c":
		m.filter = nil
		m.workers.setFilter("")
	case "enter":
		m.filter = nil
	case "down":
		m.workers.move(1)
	case "up":
		m.workers.move(-1)
	default:
		m.filter.input(msg)
		m.workers.setFilter(m.filter.Value())
	}
}

// matchesAll reports whether each of the lower-case words is in the worker's number, repository, name, group, state, agent or title.
func (r row) matchesAll(words []string) bool {
	fields := []string{strconv.Itoa(r.Number), r.fullName(), string(r.group), string(r.state), r.Spec.Agent, r.Spec.Title}
	searched := strings.ToLower(strings.Join(fields, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(searched, word) })
}
