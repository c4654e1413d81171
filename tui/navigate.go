package tui

import tea "charm.land/bubbletea/v2"

func (m *model) jump(row) tea.Cmd {
	if m.roster.needy == 0 {
		return m.say("no worker needs you")
	}
	m.roster.nextNeedy()
	return nil
}

func (m *model) startFilter(row) tea.Cmd {
	m.filter = newField("/", "name, state, agent or goal")
	m.filter.SetValue(m.roster.filter)
	return nil
}

func (m *model) filterInput(msg tea.Msg) {
	switch keyName(msg) {
	case "esc", "ctrl+c":
		m.filter = nil
		m.roster.narrow("")
	case "enter":
		m.filter = nil
	case "down":
		m.roster.move(1)
	case "up":
		m.roster.move(-1)
	default:
		m.filter.input(msg)
		m.roster.narrow(m.filter.Value())
	}
}

func (m *model) toggleMouse(row) tea.Cmd {
	if m.mouseOff = !m.mouseOff; m.mouseOff {
		return m.say("mouse off: the terminal's own selection works; m turns it on again")
	}
	return m.say("mouse on")
}

// deckMouse selects on a click. The wheel moves through the list, or over a
// tile opens its scrollback.
func (m *model) deckMouse(msg tea.MouseMsg) tea.Cmd {
	at, l := msg.Mouse(), m.layout
	s, onTile := l.slotAt(at.X, at.Y)
	_, click := msg.(tea.MouseClickMsg)
	switch onList := l.list.holds(at.X, at.Y); {
	case click && onTile:
		m.roster.choose(s.Number)
	case click && onList:
		if i := l.firstRow + (at.Y-l.list.y)/l.rowHeight; i < len(m.roster.shown) {
			m.roster.choose(m.roster.shown[i].Number)
		}
	case onList && wheel(msg) != 0:
		m.roster.move(wheel(msg))
	case onTile && wheel(msg) < 0 && notStarted(s.row) == "":
		m.roster.choose(s.Number)
		return m.openScrollback(s.row)
	}
	return nil
}

// wheel is -1 for a turn up, 1 for a turn down, and 0 for any other message.
func wheel(msg tea.Msg) int {
	switch turn, _ := msg.(tea.MouseWheelMsg); turn.Button {
	case tea.MouseWheelUp:
		return -1
	case tea.MouseWheelDown:
		return 1
	}
	return 0
}
