package tui

import (
	"os"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
)

// page takes the place of the list and the tiles.
type page interface {
	draw(m *model, w, h int) block
	hints() []hint
	// input gets the keys, pastes and mouse events.
	input(m *model, msg tea.Msg) tea.Cmd
}

// outcome is the result of work done off the event loop. Update applies it.
type outcome func(m *model) tea.Cmd

// model routes messages. Update does no I/O: that is in commands and feeds.
type model struct {
	// mu lets new pictures be drawn without waking the event loop.
	mu        sync.Mutex
	painter   *painter
	source    *source
	tiles     *tiles
	keys      []keyGroup
	place     string // repository@branch
	root      string // the checkout that brief files are looked for in
	agents    []string
	banner    string
	detachKey string

	width, height int
	theme         theme
	colours       colorprofile.Profile
	now           time.Time
	layout        layout

	roster     roster
	shots      map[int]shot
	footprints map[int]footprint
	pulses     map[int]pulse

	single, zoomed, mouseOff bool
	lent                     bool // a pane or an editor has the terminal

	// Input goes to the first of these that is set, or else to the key table.
	question *question
	filter   *field
	typing   *typing
	page     page

	form    *form          // outlives its page, as do the replies,
	replies map[int]*reply // so that closing one loses no text
	notice  notice
	jobs    []*job
	spin    int

	deafUntil time.Time
	returned  time.Time // when the terminal was last given back
}

func newModel(s *source) *model {
	return &model{
		source: s, painter: &painter{terminal: os.Stdout}, tiles: newTiles(s.background), keys: keyTable(), theme: terminalTheme(), now: time.Now(),
		shots: map[int]shot{}, replies: map[int]*reply{},
	}
}

func (m *model) Init() tea.Cmd { return tea.Batch(tea.RequestBackgroundColor, clock()) }

// clock keeps ages, which are in minutes, near enough.
func clock() tea.Cmd {
	return after(15*time.Second, func(*model) tea.Cmd { return clock() })
}

func after(d time.Duration, o outcome) tea.Cmd {
	return tea.Tick(d, func(time.Time) tea.Msg { return o })
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now = time.Now()
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case outcome:
		cmd = msg(m)
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.ColorProfileMsg:
		m.colours = msg.Profile
	case tea.BackgroundColorMsg:
		if m.colours >= colorprofile.ANSI256 && msg.IsDark() {
			m.theme = darkTheme()
		} else if m.colours >= colorprofile.ANSI256 {
			m.theme = lightTheme()
		}
	case tea.KeyPressMsg, tea.PasteMsg, tea.MouseMsg:
		cmd = m.input(msg)
	}
	m.layout = m.arrangeScreen()
	m.tiles.show(m.layout.slots(), m.page != nil || m.lent)
	return m, cmd
}

func (m *model) input(msg tea.Msg) tea.Cmd {
	if m.now.Before(m.deafUntil) {
		return nil
	}
	key, isKey := msg.(tea.KeyPressMsg)
	if isKey {
		m.notice = notice{}
	}
	switch mouse, isMouse := msg.(tea.MouseMsg); {
	case m.question != nil:
		return m.answer(msg)
	case m.filter != nil:
		m.filterInput(msg)
	case m.typing != nil:
		return m.typeInput(msg)
	case m.page != nil:
		return m.page.input(m, msg)
	case isKey:
		return m.deckKey(key.String())
	case isMouse:
		return m.deckMouse(mouse)
	}
	return nil
}

func (m *model) View() tea.View {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.paint()
	view := tea.View{Content: " ", AltScreen: true, WindowTitle: m.windowTitle()}
	if !m.mouseOff {
		view.MouseMode = tea.MouseModeCellMotion
	}
	return view
}

func (m *model) paint() {
	if m.width > 0 && m.height > 0 {
		m.painter.paint(m.drawFrame(), m.colours)
	}
}

func keyName(msg tea.Msg) string {
	if key, ok := msg.(tea.KeyPressMsg); ok {
		return key.String()
	}
	return ""
}

// close closes p, unless another page has taken its place.
func (m *model) close(p page) {
	if m.page == p {
		m.page = nil
	}
}
