package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/text"
)

// A hint is a key and what it does, for the bottom line.
type hint struct{ key, action string }

// margins returns the number of lines above and below the body. As the terminal gets shorter, the banner goes
// first, then the hints, the header and the status line.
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

// surround is the parts of the screen that no pane's output changes.
type surround struct{ head, list, foot block }

func (m *model) drawSurround() *surround {
	top, bottom := m.margins()
	banner := fit(" "+m.theme.urgent.render(text.Escape(m.banner)), m.width)
	var s surround
	s.head.add([]string{m.drawHeader(), banner}[:top]...)
	if m.page == nil && m.layout.list.w > 0 {
		s.list = m.drawList()
	}
	s.foot.addBlock(" ", m.drawStatus())
	s.foot.add(" " + m.drawHints())
	s.foot = s.foot.sized(m.width, bottom)
	return &s
}

// drawFrame draws the whole screen: the header, a page or the overview, the status line and the hints.
func (m *model) drawFrame() block {
	m.surround = m.drawSurround()
	return m.redrawPanes()
}

// redrawPanes draws the whole screen when only the panes have changed since drawFrame.
func (m *model) redrawPanes() block {
	var frame block
	frame.addBlock("", m.surround.head)
	if m.page != nil {
		body := m.layout.body
		frame.addBlock("", m.page.draw(m, body.w, body.h).sized(body.w, body.h))
	} else {
		frame.addBlock("", m.drawOverview())
	}
	frame.addBlock("", m.surround.foot)
	return frame
}

// drawHeader names the repository and counts the workers in each group.
func (m *model) drawHeader() string {
	t := m.theme
	left := " " + bold.with(t.accent).render("wavedeck") + "  " + text.Escape(m.repoLabel)
	var counts, shortCounts []string
	for _, group := range describe.Groups {
		n := m.workers.counts[group]
		if n == 0 {
			continue
		}
		symbol := t.groupSymbol(group)
		short := symbol.style.render(fmt.Sprint(symbol.glyph, " ", n))
		shortCounts = append(shortCounts, short)
		counts = append(counts, short+" "+t.quiet.render(group.Words(n)))
	}
	// The least urgent counts lose their words first.
	fits := func() bool { return ansi.StringWidth(left+strings.Join(counts, "  "))+3 <= m.width }
	for i := len(counts) - 1; i >= 0 && !fits(); i-- {
		counts[i] = shortCounts[i]
	}
	return justify(left, strings.Join(counts, "  ")+" ", m.width)
}

// drawStatus draws the line under the body.
func (m *model) drawStatus() block {
	w := m.width - 2
	switch {
	case m.question != nil:
		return m.question.draw(m.theme, w)
	case m.filter != nil:
		return m.filter.draw(m.theme, w)
	}
	return block{lines: []string{justify(m.statusText(), m.filterAndPage(), w)}}
}

// statusText is a result, the running jobs, or what the selected worker needs.
func (m *model) statusText() string {
	r, selected := m.workers.current()
	selectionInView := selected && m.page == nil
	switch {
	case m.flash.text != "" && selectionInView && r.urgency() == asking:
		return m.flash.draw(m.theme) + "   " + m.drawSentence(r)
	case m.flash.text != "":
		return m.flash.draw(m.theme)
	case len(m.jobs) > 0:
		return m.drawJobs()
	case m.page != nil && m.workers.needAttention > 0:
		return m.theme.urgent.render("▲ " + m.attentionCount())
	case selectionInView:
		return joinNonEmpty("   ", m.theme.accent.render(m.devURLs[r.ID()]), m.drawSentence(r), m.drawOverlapAndPath(r), m.drawRefusedHost(r))
	}
	return ""
}

// filterAndPage says which workers the overview is limited to, and which page of tiles it shows.
func (m *model) filterAndPage() string {
	if m.page != nil {
		return ""
	}
	var filter, page string
	if m.workers.filter != "" {
		filter = m.theme.accent.render("/" + text.Escape(m.workers.filter))
	}
	if m.layout.pages > 1 {
		page = m.theme.quiet.render(fmt.Sprintf("page %d/%d", m.layout.page+1, m.layout.pages))
	}
	return joinNonEmpty("  ", filter, page)
}

// attentionCount counts the workers that need attention: those that need you, and those that are ready and still open.
func (m *model) attentionCount() string {
	var counts []string
	inNeed := m.workers.counts[describe.NeedsYou]
	if inNeed > 0 {
		counts = append(counts, fmt.Sprint(inNeed, " ", describe.NeedsYou.Words(inNeed)))
	}
	if ready := m.workers.needAttention - inNeed; ready > 0 {
		counts = append(counts, fmt.Sprint(ready, " ", describe.Ready))
	}
	return strings.Join(counts, ", ")
}

func (m *model) windowTitle() string {
	title := "wavedeck " + text.Escape(m.repoLabel)
	if m.workers.needAttention > 0 {
		return "(" + m.attentionCount() + ") " + title
	}
	return title
}

// hints returns the keys that work at this moment.
func (m *model) hints() []hint {
	switch {
	case m.ignoringKeys():
		return nil
	case m.question != nil:
		return m.question.hints()
	case m.filter != nil:
		return []hint{{"enter", "keep the filter"}, {"esc", "clear it"}}
	case m.typing != nil:
		return []hint{{m.detachKey, "stop typing; every other key goes to the pane"}}
	case m.page != nil:
		return m.page.hints()
	}
	return m.overviewHints()
}

// drawHints drops hints from the end until the line fits. It keeps the last two, which say how to leave.
func (m *model) drawHints() string {
	const gap, alwaysKept = "  ", 2
	var parts []string
	for _, h := range m.hints() {
		parts = append(parts, bold.render(h.key)+" "+m.theme.quiet.render(h.action))
	}
	for ansi.StringWidth(strings.Join(parts, gap)) > m.width-2 && len(parts) > alwaysKept {
		drop := len(parts) - alwaysKept - 1
		parts = slices.Delete(parts, drop, drop+1)
	}
	return strings.Join(parts, gap)
}

// heading is the first line of a page: a rule with the title on the left and a detail on the right.
func (t theme) heading(title, detail string, w int) string {
	left := t.rule.render("─ ") + bold.with(t.accent).render(title) + " "
	var right string
	if detail != "" {
		right = " " + clip(detail, max(w-ansi.StringWidth(left)-5, 1)) + t.rule.render(" ─")
	}
	gap := max(w-ansi.StringWidth(left+right), 0)
	return left + t.rule.render(strings.Repeat("─", gap)) + right
}
