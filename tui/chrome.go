package tui

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/internal/text"
)

// hint is a key and what it does, for the bottom line.
type hint struct{ key, does string }

// margins are the lines above and below the body. A tiny terminal gives up
// the banner, then the hints, the header and the status.
func (m *model) margins() (top, bottom int) {
	switch {
	case m.height < 2:
		return 0, 0
	case m.height < 4:
		return 0, 1
	case m.height < 7:
		return 1, 1
	case m.banner != "" && m.height > 10:
		return 2, 2
	}
	return 1, 2
}

func (m *model) drawFrame() block {
	top, bottom := m.margins()
	var b block
	b.add([]string{m.drawHeader(), fit(" "+m.theme.urgent.of(text.Escape(m.banner)), m.width)}[:top]...)
	if body := m.layout.body; m.page != nil {
		b.place("", m.page.draw(m, body.w, body.h).sized(body.w, body.h))
	} else {
		b.place("", m.drawDeck())
	}
	var foot block
	foot.place(" ", m.drawStatus())
	foot.add(" " + m.drawHints())
	b.place("", foot.sized(m.width, bottom))
	return b
}

func (m *model) drawHeader() string {
	t := m.theme
	left := " " + bold.and(t.accent).of("wavedeck") + "  " + text.Escape(m.place)
	var long, short []string
	for _, state := range statesByUrgency {
		if n, look := m.roster.counts[state], t.look(state); n > 0 {
			brief := look.style.of(fmt.Sprint(look.glyph, " ", n))
			long, short = append(long, brief+" "+t.quiet.of(string(state))), append(short, brief)
		}
	}
	// The least urgent counts lose their words first.
	for i := len(long) - 1; i >= 0 && ansi.StringWidth(left+strings.Join(long, "  "))+3 > m.width; i-- {
		long[i] = short[i]
	}
	return spread(left, strings.Join(long, "  ")+" ", m.width)
}

// drawStatus is the line under the body: a question, the filter being typed,
// a result, progress, or the selected worker's news.
func (m *model) drawStatus() block {
	t := m.theme
	var line, aside string
	switch r, selected := m.roster.current(); {
	case m.question != nil:
		return m.question.draw(t, m.width-2)
	case m.filter != nil:
		return m.filter.draw(t, m.width-2)
	case m.notice.text != "":
		line = m.notice.tone(t).of(m.notice.text)
		if m.page == nil && selected && r.rank() == asking {
			line += "   " + m.sentence(r)
		}
	case len(m.jobs) > 0:
		line = m.drawJobs()
	case m.page != nil && m.roster.needy > 0:
		line = t.urgent.of("▲ " + m.needs())
	case m.page == nil && selected:
		line = joined("   ", m.sentence(r), m.overlap(r, true))
	}
	if m.page == nil {
		if m.roster.filter != "" {
			aside = t.accent.of("/" + text.Escape(m.roster.filter))
		}
		if l := m.layout; l.pages > 1 {
			aside = joined("  ", aside, t.quiet.of(fmt.Sprintf("page %d/%d", l.page+1, l.pages)))
		}
	}
	return block{lines: []string{spread(line, aside, m.width-2)}}
}

func (m *model) needs() string {
	if m.roster.needy == 1 {
		return "1 needs you"
	}
	return fmt.Sprintf("%d need you", m.roster.needy)
}

func (m *model) windowTitle() string {
	title := "wavedeck " + text.Escape(m.place)
	if m.roster.needy > 0 {
		return "(" + m.needs() + ") " + title
	}
	return title
}

// drawHints keeps the last two, which are the ways out, and drops others from
// the end until the line fits.
func (m *model) drawHints() string {
	var hints []hint
	switch {
	case m.question != nil:
		hints = m.question.hints()
	case m.filter != nil:
		hints = []hint{{"enter", "keep the filter"}, {"esc", "clear it"}}
	case m.typing != nil:
		hints = []hint{{m.detachKey, "stop typing; every other key goes to the pane"}}
	case m.page != nil:
		hints = m.page.hints()
	default:
		hints = m.deckHints()
	}
	width := -2
	for _, h := range hints {
		width += ansi.StringWidth(h.key+h.does) + 3
	}
	for n := len(hints); width > m.width-2 && n > 2; n-- {
		width -= ansi.StringWidth(hints[n-3].key+hints[n-3].does) + 3
		hints = append(hints[:n-3], hints[n-2:]...)
	}
	parts := make([]string, len(hints))
	for i, h := range hints {
		parts[i] = bold.of(h.key) + " " + m.theme.quiet.of(h.does)
	}
	return strings.Join(parts, "  ")
}

// heading opens a page.
func (t theme) heading(title, aside string, w int) string {
	left := t.rule.of("─ ") + bold.and(t.accent).of(title) + " "
	if aside != "" {
		aside = " " + clip(aside, max(w-ansi.StringWidth(left)-5, 1)) + t.rule.of(" ─")
	}
	return left + t.rule.of(strings.Repeat("─", max(w-ansi.StringWidth(left+aside), 0))) + aside
}
