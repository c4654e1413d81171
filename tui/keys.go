package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

// binding is one key of the deck. The table of them gives the keys, the help,
// the hints, and the reason why an action is not available.
type binding struct {
	keys  []string // the first is the one shown
	short string   // for the hints; empty keeps it out of them
	help  string
	// unless, if set, makes it an action on the selected worker, and says why
	// that worker rules it out, if it does.
	unless func(r row) string
	// when, if set, says whether it is worth a hint now.
	when func(m *model, r row) bool
	do   func(m *model, r row) tea.Cmd
}

type keyGroup struct {
	title    string
	bindings []binding
}

func keyTable() []keyGroup {
	keys := func(names ...string) []string { return names }
	change := func(f func(m *model)) func(*model, row) tea.Cmd {
		return func(m *model, _ row) tea.Cmd { f(m); return nil }
	}
	in := func(states ...ledger.State) func(*model, row) bool {
		return func(_ *model, r row) bool { return slices.Contains(states, r.state) }
	}
	finished := in(ledger.Done, ledger.Verified, ledger.Accepted)
	unfinished := func(m *model, r row) bool { return !finished(m, r) }
	return []keyGroup{
		{"Answer", []binding{
			{keys: keys("tab"), short: "next", help: "next worker that needs you", do: (*model).jump,
				when: func(m *model, r row) bool { return m.roster.needy > 1 || m.roster.needy == 1 && !r.needsPerson() }},
			{keys: keys("enter"), short: "attach", help: "attach: the whole terminal", unless: notLive, do: (*model).attach},
			{keys: keys("i"), short: "type", help: "type into the tile", unless: notLive, do: (*model).startTyping, when: unfinished},
			{keys: keys("r"), short: "reply", help: "reply, or resume", unless: notStarted, do: (*model).openReply},
		}},
		{"Run", []binding{
			{keys: keys("n"), short: "new", help: "new brief", do: (*model).openForm, when: unfinished},
			{keys: keys("S"), short: "start ready", help: "start the ready workers", do: (*model).startReady,
				when: func(m *model, _ row) bool { return m.roster.ready > 0 }},
			{keys: keys("x"), help: "stop, after asking", unless: alreadyStopped, do: (*model).stop},
		}},
		{"Check and land", []binding{
			{keys: keys("v"), short: "verify", help: "verify, with live output", unless: notStarted, do: (*model).openVerify,
				when: in(ledger.Done, ledger.Checking, ledger.Rejected)},
			{keys: keys("a"), short: "accept", help: "accept", unless: notStarted, do: (*model).accept, when: in(ledger.Verified)},
			{keys: keys("L"), short: "land", help: "land, after asking", unless: notStarted, do: (*model).land,
				when: finished},
			{keys: keys("d"), short: "diff", help: "diff by file", unless: notStarted, do: (*model).openDiff},
		}},
		{"Read", []binding{
			{keys: keys("s"), short: "scroll", help: "scrollback: search, copy", unless: notStarted, do: (*model).openScrollback},
			{keys: keys("t"), short: "transcript", help: "transcript and tokens", unless: notStarted, do: (*model).openTranscript},
			{keys: keys("T"), short: "timeline", help: "timeline of the wave", do: change(func(m *model) { m.page = &timeline{} }),
				when: func(m *model, _ row) bool { return len(m.roster.all) > 0 }},
			{keys: keys("I"), help: "inbox", do: (*model).openInbox},
		}},
		{"Move", []binding{
			{keys: keys("j", "down"), help: "next worker", do: change(func(m *model) { m.roster.move(1) })},
			{keys: keys("k", "up"), help: "previous worker", do: change(func(m *model) { m.roster.move(-1) })},
			{keys: keys("]", "pgdown", "right"), help: "next page", do: change(func(m *model) { m.roster.move(m.layout.perPage) })},
			{keys: keys("[", "pgup", "left"), help: "previous page", do: change(func(m *model) { m.roster.move(-m.layout.perPage) })},
			{keys: keys("/"), help: "filter; esc clears it", do: (*model).startFilter},
		}},
		{"View", []binding{
			{keys: keys("g"), short: "grid", help: "grid, or one large pane", when: func(m *model, _ row) bool { return len(m.roster.all) > 1 },
				do: change(func(m *model) { m.single, m.zoomed = !m.single && !m.zoomed, false })},
			{keys: keys("z"), short: "zoom", help: "zoom the pane", unless: func(row) string { return "" },
				do: change(func(m *model) { m.zoomed = !m.zoomed })},
			{keys: keys("m"), help: "mouse off, to select text", do: (*model).toggleMouse},
			{keys: keys("?"), short: "help", help: "this help", do: change(func(m *model) { m.page = newHelp() })},
			{keys: keys("q", "ctrl+c"), short: "quit", help: "quit; workers keep running", do: (*model).quit},
		}},
	}
}

func notStarted(r row) string {
	switch {
	case r.LoadErr != nil:
		return "has a damaged record"
	case r.state == ledger.Waiting:
		return "has not started; S starts the workers that are ready"
	}
	return ""
}

func notLive(r row) string {
	if r.Live {
		return ""
	} else if why := notStarted(r); why != "" {
		return why
	}
	return "has ended; r resumes it, and s shows what it printed"
}

func alreadyStopped(r row) string {
	if r.rank() == closed && !r.Live {
		return "has already ended"
	}
	return ""
}

func (m *model) deckKey(key string) tea.Cmd {
	if key == "esc" {
		m.zoomed = false
		m.roster.narrow("")
		return nil
	}
	r, selected := m.roster.current()
	for _, group := range m.keys {
		for _, b := range group.bindings {
			switch {
			case !slices.Contains(b.keys, key):
			case b.unless != nil && !selected:
				return m.say("no worker is selected; n starts one")
			case b.unless != nil && b.unless(r) != "":
				return m.say(r.Name + " " + b.unless(r))
			default:
				return b.do(m, r)
			}
		}
	}
	return nil
}

// deckHints offers only what would work on the selected worker.
func (m *model) deckHints() []hint {
	r, selected := m.roster.current()
	var hints []hint
	for _, group := range m.keys {
		for _, b := range group.bindings {
			if b.short != "" && (b.unless == nil || selected && b.unless(r) == "") && (b.when == nil || b.when(m, r)) {
				hints = append(hints, hint{b.keys[0], b.short})
			}
		}
	}
	return hints
}
