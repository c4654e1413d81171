package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/host"
	"github.com/wavedeck/wavedeck/panes/screen"
)

// typing is the mode in which the keyboard goes to one tile, while the grid stays in view.
type typing struct {
	id    worker.WorkerID
	order []worker.WorkerID // of the tiles when typing began; they do not move until it ends
	// When the pane ends, the mode goes on and discards keys. The rest of a sentence must not be taken for commands.
	paneEnded bool
}

// frozenRows returns the rows that had tiles when typing began, in the same order.
func (t *typing) frozenRows(all []row) []row {
	var rows []row
	for _, id := range t.order {
		if i := indexOf(all, id); i >= 0 {
			rows = append(rows, all[i])
		}
	}
	return rows
}

func (m *model) typingTo(r row) bool { return m.typing != nil && m.typing.id == r.ID() }

func (m *model) startTyping(r row) tea.Cmd {
	t := &typing{id: r.ID()}
	for _, other := range m.rowsWithTiles(r) {
		t.order = append(t.order, other.ID())
	}
	m.typing = t
	if len(m.layout.columns) == 0 {
		m.zoomed = true // The terminal is too narrow for both the list and a tile.
	}
	return nil
}

// followTypedWorker keeps the worker selected after the rows have changed. What was typed may have changed its state,
// so that the filter hides it.
func (m *model) followTypedWorker() {
	m.workers.reveal(m.typing.id)
	r, ok := m.workers.current()
	m.typing.paneEnded = !ok || !m.typingTo(r) || !r.Live
}

func (m *model) typingInput(msg tea.Msg) tea.Cmd {
	id := m.typing.id
	frame := m.frames[id]
	var input []byte
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		key := paneKey(msg.Key())
		if m.stopsTyping(key) {
			m.typing = nil
			return nil
		}
		input = frame.Modes.EncodeKey(key)
	case tea.PasteMsg:
		input = frame.Modes.EncodePaste(msg.Content)
	case tea.MouseMsg:
		tile, _ := m.layout.tileOf(id)
		at, area := msg.Mouse(), tile.paneRect()
		_, isClick := msg.(tea.MouseClickMsg)
		if area.contains(at.X, at.Y) {
			input = frame.Modes.EncodeMouse(paneMouse(msg, at.X-area.x+frame.Left, at.Y-area.y+frame.Top))
		} else if isClick {
			m.typing = nil
			return m.overviewMouse(msg)
		}
	}
	if m.typing.paneEnded {
		return m.showResult("the pane has ended; esc goes back")
	}
	m.tiles.sendInput(id, input)
	return nil
}

func (m *model) stopsTyping(key screen.Key) bool {
	if m.typing.paneEnded && key.Code == screen.KeyEscape {
		return true
	}
	detach, _ := screen.ParseDetachKey(m.detachKey) // Run has checked it.
	return key.Code == detach.Code && key.Mod == detach.Mod
}

// paneKey converts a key from Bubble Tea's form to the terminal emulator's. paneMod and paneMouse do the same.
func paneKey(k tea.Key) screen.Key {
	const unknownKey = screen.KeyF1 + 100 // The emulator encodes it as nothing.
	named := map[rune]rune{
		tea.KeyUp: screen.KeyUp, tea.KeyDown: screen.KeyDown,
		tea.KeyLeft: screen.KeyLeft, tea.KeyRight: screen.KeyRight,
		tea.KeyHome: screen.KeyHome, tea.KeyEnd: screen.KeyEnd,
		tea.KeyPgUp: screen.KeyPageUp, tea.KeyPgDown: screen.KeyPageDown,
		tea.KeyInsert: screen.KeyInsert, tea.KeyDelete: screen.KeyDelete,
		tea.KeyKpEnter: screen.KeyEnter,
	}
	key := screen.Key{Code: k.Code, Mod: paneMod(k.Mod), Text: k.Text}
	code, isNamed := named[k.Code]
	switch {
	case isNamed:
		key.Code = code
	case k.Code >= tea.KeyF1 && k.Code <= tea.KeyF12:
		key.Code = screen.KeyF1 + k.Code - tea.KeyF1
	case k.Code >= tea.KeyExtended && k.Text != "": // a grapheme cluster, or a key of the keypad
		key.Code = []rune(k.Text)[0]
	case k.Code >= tea.KeyExtended: // The emulator would take its code for another key's.
		key.Code = unknownKey
	}
	return key
}

func paneMod(mod tea.KeyMod) screen.Mod {
	mods := map[tea.KeyMod]screen.Mod{
		tea.ModShift: screen.Shift, tea.ModAlt: screen.Alt, tea.ModCtrl: screen.Ctrl, tea.ModSuper: screen.Super,
	}
	var converted screen.Mod
	for from, to := range mods {
		if mod&from != 0 {
			converted |= to
		}
	}
	return converted
}

func paneMouse(msg tea.MouseMsg, x, y int) screen.Mouse {
	buttons := map[tea.MouseButton]screen.Button{
		tea.MouseLeft: screen.LeftButton, tea.MouseMiddle: screen.MiddleButton, tea.MouseRight: screen.RightButton,
		tea.MouseWheelUp: screen.WheelUp, tea.MouseWheelDown: screen.WheelDown,
		tea.MouseWheelLeft: screen.WheelLeft, tea.MouseWheelRight: screen.WheelRight,
	}
	_, release := msg.(tea.MouseReleaseMsg)
	_, motion := msg.(tea.MouseMotionMsg)
	mouse := msg.Mouse()
	return screen.Mouse{
		X: x, Y: y, Button: buttons[mouse.Button], Mod: paneMod(mouse.Mod), Release: release, Motion: motion,
	}
}

// typedPane returns the live worker whose tile has the keyboard, or nil.
func (m *model) typedPane() *ledger.Worker {
	if m.typing == nil || m.typing.paneEnded {
		return nil
	}
	r, _ := m.workers.current()
	return r.Worker
}

// attend tells a worker's host that a person is at its pane, until it is called with another worker or with nil.
func (t *tileFeeds) attend(w *ledger.Worker) {
	var id worker.WorkerID
	if w != nil {
		id = w.ID()
	}
	if id == t.attended {
		return
	}
	t.attended = id
	t.stopAttending()
	if w == nil {
		return
	}
	ctx, cancel := context.WithCancel(t.ctx)
	t.stopAttending = cancel
	t.spawn(func() {
		// A worker is live a moment before its socket exists.
		for ctx.Err() == nil {
			if attendance, err := host.Address(w.WorkerDir).Attend(); err == nil {
				context.AfterFunc(ctx, func() { _ = attendance.Close() })
				return
			}
			sleep(ctx, 100*time.Millisecond, nil)
		}
	})
}
