package tui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/text"
)

const devLogPeriod = 250 * time.Millisecond

// A devPage shows the URL and the log of a worker's dev server. The server goes on when it is closed.
type devPage struct {
	pager
	worker   row
	log      string
	isClosed bool // A question's details may cover it for a while.
}

// openDev starts the server, unless it runs.
func (m *model) openDev(r row) tea.Cmd {
	p := &devPage{worker: r}
	p.pager = pager{title: "App of " + r.fullName(), follow: true, render: func(*model, int) []string { return emulate(p.log) }}
	m.page = p
	start := m.startAction(r.Ledger, "starting the app of "+r.Name, func(call Repository) (string, error) {
		server, err := call.Dev(m.backend.ctx, r.Load())
		if err != nil {
			m.backend.update(func(m *model) {
				m.closePage(p) // The error needs the room.
				p.isClosed = true
			})
			return "", err
		}
		return r.Name + " is served at " + server.URL, nil
	})
	return tea.Batch(start, p.followLog())
}

func (p *devPage) followLog() tea.Cmd {
	return tea.Tick(devLogPeriod, func(time.Time) tea.Msg {
		log, detail := p.worker.DevLogTail(maxCheckOutput), "not running"
		if server := p.worker.DevServer(); server != nil {
			detail = text.Escape(server.URL)
		}
		return updateFunc(func(m *model) tea.Cmd {
			if p.isClosed {
				return nil
			}
			p.detail = detail
			if log != p.log {
				p.log = log
				p.invalidate()
			}
			return p.followLog()
		})
	})
}

func (p *devPage) hints() []hint {
	if p.hasOwnKeys() {
		return p.pager.hints()
	}
	return slices.Insert(p.pager.hints(), 0, hint{"x", "stop the app"})
}

func (p *devPage) input(m *model, msg tea.Msg) tea.Cmd {
	if p.searchField != nil || keyName(msg) != "x" {
		cmd := p.pager.input(m, msg)
		p.isClosed = m.page != p
		return cmd
	}
	return m.startAction(p.worker.Ledger, "stopping the app of "+p.worker.Name, func(call Repository) (string, error) {
		return "stopped the app of " + p.worker.Name, call.StopDev(m.backend.ctx, p.worker.Load())
	})
}
