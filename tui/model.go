package tui

import (
	"os"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// A page replaces the overview until it is closed.
type page interface {
	draw(m *model, w, h int) block
	hints() []hint
	// input handles a key, a paste or a mouse event.
	input(m *model, msg tea.Msg) tea.Cmd
}

// An updateFunc is a message that changes the model. Work done off the event loop sends its result as one.
type updateFunc func(m *model) tea.Cmd

// model is the dashboard's state. Update does no I/O: commands and feeds do that.
type model struct {
	// mu lets showFrames draw new pane frames without waking the event loop.
	mu      sync.Mutex
	painter *painter
	backend *backend
	tiles   *tileFeeds

	keys      []keyGroup
	repoLabel string         // repository@branch
	scope     *ledger.Ledger // the one repository in view, or nil for all
	startedIn *ledger.Ledger // nil outside a repository
	banner    string
	detachKey string

	width, height int
	theme         theme
	colours       colorprofile.Profile
	now           time.Time
	layout        layout
	surround      *surround // as last drawn, or nil if the model has changed since

	workers    workerList
	frames     map[worker.WorkerID]paneFrame
	diffStats  map[worker.WorkerID]diffStat
	sparklines map[worker.WorkerID]sparkline
	devURLs    map[worker.WorkerID]string

	singleTile, denseGrid, zoomed, mouseOff bool

	paneWidth int // the least width that shows every pane whole, as far as the frames have shown

	suspended bool      // a pane or an editor has the terminal
	resumedAt time.Time // when the dashboard last got the terminal back

	// Input goes to the first of these that is set, or else to the key table.
	question *question
	filter   *textField
	typing   *typing
	page     page

	ignoreKeysUntil time.Time

	// The form, the replies and the diffs outlive their pages, so that closing one loses no text.
	form    *form
	replies map[worker.WorkerID]*reply
	diffs   map[worker.WorkerID]*diffPage

	flash       flash
	progress    string // what a job last said that it is doing
	jobs        []*job
	spinnerStep int
}

func newModel(b *backend) *model {
	return &model{
		backend:   b,
		painter:   &painter{terminal: os.Stdout},
		tiles:     newTileFeeds(b.background),
		keys:      keyTable(),
		paneWidth: minPaneWidth,
		theme:     terminalTheme(),
		now:       time.Now(),
		frames:    map[worker.WorkerID]paneFrame{},
		replies:   map[worker.WorkerID]*reply{},
		diffs:     map[worker.WorkerID]*diffPage{},
	}
}

func (m *model) Init() tea.Cmd { return tea.Batch(tea.RequestBackgroundColor, tickClock()) }

// tickClock redraws often enough for ages, which are shown in minutes.
func tickClock() tea.Cmd {
	return after(15*time.Second, func(*model) tea.Cmd { return tickClock() })
}

func after(d time.Duration, update updateFunc) tea.Cmd {
	return tea.Tick(d, func(time.Time) tea.Msg { return update })
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now = time.Now()
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case updateFunc:
		cmd = msg(m)
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.ColorProfileMsg:
		m.colours = msg.Profile
	case tea.BackgroundColorMsg:
		m.theme = chooseTheme(m.colours, msg.IsDark())
		m.backend.setTerminalColour(msg.Color)
	case tea.KeyPressMsg, tea.PasteMsg, tea.MouseMsg:
		cmd = m.input(msg)
	}
	m.updateLayout()
	return m, cmd
}

func (m *model) updateLayout() {
	m.layout, m.surround = m.computeLayout(), nil
	covered := m.page != nil || m.suspended
	m.tiles.show(m.layout.tiles(), covered)
	m.tiles.attend(m.typedPane())
}

func (m *model) input(msg tea.Msg) tea.Cmd {
	if m.ignoringKeys() {
		return nil
	}
	key, isKey := msg.(tea.KeyPressMsg)
	mouse, isMouse := msg.(tea.MouseMsg)
	if isKey {
		m.flash = flash{}
	}
	switch {
	case m.question != nil:
		return m.questionInput(msg)
	case m.filter != nil:
		m.filterInput(msg)
	case m.typing != nil:
		return m.typingInput(msg)
	case m.page != nil:
		return m.page.input(m, msg)
	case isKey:
		return m.overviewKey(key.String())
	case isMouse:
		return m.overviewMouse(mouse)
	}
	return nil
}

// View paints the frame itself, and gives Bubble Tea only the modes and the title. See painter.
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
	switch {
	case m.surround != nil:
		m.painter.paint(m.redrawPanes(), m.colours)
	case m.width > 0 && m.height > 0:
		m.painter.paint(m.drawFrame(), m.colours)
	}
}

// keyName returns "" for a message that is not a key press.
func keyName(msg tea.Msg) string {
	if key, ok := msg.(tea.KeyPressMsg); ok {
		return key.String()
	}
	return ""
}

// canOpenPage reports whether a page can open without interrupting the person.
func (m *model) canOpenPage() bool { return m.page == nil && m.typing == nil && m.filter == nil }

// closePage closes p, unless another page has replaced it.
func (m *model) closePage(p page) {
	if m.page == p {
		m.page = nil
	}
}
