package tui

import tea "charm.land/bubbletea/v2"

func (m *model) toggleMouse(row) tea.Cmd {
	m.mouseOff = !m.mouseOff
	if m.mouseOff {
		return m.showResult("mouse off: the terminal's own selection works; m turns it on again")
	}
	return m.showResult("mouse on")
}

// overviewMouse selects on a click. The wheel moves through the list, or opens the scrollback of the tile under it.
func (m *model) overviewMouse(msg tea.MouseMsg) tea.Cmd {
	at, l := msg.Mouse(), m.layout
	tile, onTile := l.tileAt(at.X, at.Y)
	onList := l.list.contains(at.X, at.Y)
	_, isClick := msg.(tea.MouseClickMsg)
	wheel := wheelDirection(msg)
	switch {
	case isClick && onTile:
		m.workers.selectWorker(tile.ID())
	case isClick && onList:
		i := l.firstRow + (at.Y-l.list.y)/l.rowHeight
		if i < len(m.workers.shown) {
			m.workers.selectWorker(m.workers.shown[i].ID())
		}
	case wheel != 0 && onList:
		m.workers.move(wheel)
	case wheel < 0 && onTile && tile.started():
		m.workers.selectWorker(tile.ID())
		return m.openScrollback(tile.row)
	}
	return nil
}

// wheelDirection is -1 for the wheel going up, 1 for down, and 0 for any other message.
func wheelDirection(msg tea.Msg) int {
	wheel, _ := msg.(tea.MouseWheelMsg)
	switch wheel.Button {
	case tea.MouseWheelUp:
		return -1
	case tea.MouseWheelDown:
		return 1
	}
	return 0
}
