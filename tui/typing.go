package tui

import (
	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/panes/screen"
)

// typing sends the keyboard to one tile while the grid stays in view.
type typing struct {
	number int
	order  []int // the tiles when it began, which hold still until it ends
	// ended keeps the keyboard after the pane has gone: the rest of a sentence
	// must not be taken for commands.
	ended bool
}

func (t *typing) among(all []row) []row {
	var rows []row
	for _, number := range t.order {
		if i := indexOf(all, number); i >= 0 {
			rows = append(rows, all[i])
		}
	}
	return rows
}

func (m *model) typingTo(r row) bool { return m.typing != nil && m.typing.number == r.Number }

func (m *model) startTyping(r row) tea.Cmd {
	t := &typing{number: r.Number}
	for _, other := range m.tiled(r) {
		t.order = append(t.order, other.Number)
	}
	// On a terminal too narrow for both, the pane takes the list's place.
	m.typing, m.zoomed = t, m.zoomed || len(m.layout.columns) == 0
	return nil
}

func (m *model) typeInput(msg tea.Msg) tea.Cmd {
	number := m.typing.number
	shot := m.shots[number]
	var input []byte
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		key := paneKey(msg.Key())
		if detach, _ := screen.ParseDetachKey(m.detachKey); key.Code == detach.Code && key.Mod == detach.Mod || m.typing.ended && key.Code == screen.KeyEscape {
			m.typing = nil
			return nil
		}
		input = shot.Modes.EncodeKey(key)
	case tea.PasteMsg:
		input = shot.Modes.EncodePaste(msg.Content)
	case tea.MouseMsg:
		s, _ := m.layout.slotOf(number)
		at, area := msg.Mouse(), s.pane()
		if area.holds(at.X, at.Y) {
			input = shot.Modes.EncodeMouse(paneMouse(msg, at.X-area.x+shot.Left, at.Y-area.y+shot.Top))
		} else if _, click := msg.(tea.MouseClickMsg); click {
			m.typing = nil
			return m.deckMouse(msg)
		}
	}
	if m.typing.ended {
		return m.say("the pane has ended; esc goes back")
	}
	m.tiles.input(number, input)
	return nil
}

func paneKey(k tea.Key) screen.Key {
	named := map[rune]rune{
		tea.KeyUp: screen.KeyUp, tea.KeyDown: screen.KeyDown, tea.KeyLeft: screen.KeyLeft, tea.KeyRight: screen.KeyRight,
		tea.KeyHome: screen.KeyHome, tea.KeyEnd: screen.KeyEnd, tea.KeyPgUp: screen.KeyPageUp, tea.KeyPgDown: screen.KeyPageDown,
		tea.KeyInsert: screen.KeyInsert, tea.KeyDelete: screen.KeyDelete, tea.KeyKpEnter: screen.KeyEnter,
	}
	key := screen.Key{Code: k.Code, Mod: paneMod(k.Mod), Text: k.Text}
	switch code, ok := named[k.Code]; {
	case ok:
		key.Code = code
	case k.Code >= tea.KeyF1 && k.Code <= tea.KeyF12:
		key.Code = screen.KeyF1 + k.Code - tea.KeyF1
	case k.Code >= tea.KeyExtended && k.Text != "": // a cluster, or the keypad
		key.Code = []rune(k.Text)[0]
	case k.Code >= tea.KeyExtended: // its number would be some other key's
		key.Code = screen.KeyF1 + 100
	}
	return key
}

func paneMod(mod tea.KeyMod) (m screen.Mod) {
	for from, to := range map[tea.KeyMod]screen.Mod{tea.ModShift: screen.Shift, tea.ModAlt: screen.Alt, tea.ModCtrl: screen.Ctrl, tea.ModSuper: screen.Super} {
		if mod&from != 0 {
			m |= to
		}
	}
	return m
}

func paneMouse(msg tea.MouseMsg, x, y int) screen.Mouse {
	buttons := map[tea.MouseButton]screen.Button{
		tea.MouseLeft: screen.LeftButton, tea.MouseMiddle: screen.MiddleButton, tea.MouseRight: screen.RightButton,
		tea.MouseWheelUp: screen.WheelUp, tea.MouseWheelDown: screen.WheelDown,
		tea.MouseWheelLeft: screen.WheelLeft, tea.MouseWheelRight: screen.WheelRight,
	}
	_, release := msg.(tea.MouseReleaseMsg)
	_, motion := msg.(tea.MouseMotionMsg)
	return screen.Mouse{X: x, Y: y, Button: buttons[msg.Mouse().Button], Mod: paneMod(msg.Mouse().Mod), Release: release, Motion: motion}
}
