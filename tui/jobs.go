package tui

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// A job is slow work that runs off the event loop. The status line shows its label beside a spinner.
type job struct {
	label  string
	worker worker.WorkerID // the one that it verifies or lands, if any
}

// startJob runs work, and then applies the update that it returns.
func (m *model) startJob(label string, work func() updateFunc) tea.Cmd {
	return m.runJob(&job{label: label}, work)
}

// startJobOn is startJob for work that changes a worker's state.
func (m *model) startJobOn(r row, verb string, work func() updateFunc) tea.Cmd {
	return m.runJob(&job{label: verb + " " + r.Name, worker: r.ID()}, work)
}

func (m *model) runJob(j *job, work func() updateFunc) tea.Cmd {
	m.jobs = append(m.jobs, j)
	run := func() tea.Msg {
		update := work()
		return updateFunc(func(m *model) tea.Cmd {
			m.jobs = slices.DeleteFunc(m.jobs, func(other *job) bool { return other == j })
			m.progress = ""
			return update(m)
		})
	}
	return tea.Batch(m.spinUntilDone(j), run)
}

// startAction starts a job in a repository, whose result is a sentence or an error.
func (m *model) startAction(l *ledger.Ledger, label string, work func(Repository) (string, error)) tea.Cmd {
	return m.startJob(label, func() updateFunc {
		result, err := m.backend.call(l, work)
		return func(m *model) tea.Cmd {
			if err != nil {
				return m.showError(err)
			}
			return m.showResult(result)
		}
	})
}

// loadPage starts a job that makes a page. It opens the page unless the person has moved on to something else.
func (m *model) loadPage(label string, load func() (page, error)) tea.Cmd {
	return m.startJob(label, func() updateFunc {
		p, err := load()
		return func(m *model) tea.Cmd {
			if err == nil && m.canOpenPage() {
				m.page = p
			}
			return m.showError(err)
		}
	})
}

// loadRepoPage is loadPage for a page about the current repository. The title names that, as the header may say
// "all repositories".
func (m *model) loadRepoPage(selected row, label string, load func(Repository) (*pager, error)) tea.Cmd {
	return m.inCurrentRepo(selected, func(l *ledger.Ledger) tea.Cmd {
		return m.loadPage(label, func() (page, error) {
			a, err := m.backend.open(l)
			if err != nil {
				return nil, err
			}
			p, err := load(a)
			if err != nil {
				return nil, err
			}
			p.title += " of " + text.Escape(filepath.Base(l.Checkout))
			return p, nil
		})
	})
}

func (m *model) hasJobOn(r row) bool {
	return slices.ContainsFunc(m.jobs, func(j *job) bool { return j.worker == r.ID() })
}

// spinUntilDone turns the spinner while j runs. Only the oldest job turns it, so that its speed is constant.
func (m *model) spinUntilDone(j *job) tea.Cmd {
	if !slices.Contains(m.jobs, j) {
		return nil
	}
	if m.jobs[0] == j {
		m.spinnerStep++
	}
	return after(120*time.Millisecond, func(m *model) tea.Cmd { return m.spinUntilDone(j) })
}

func (m *model) drawJobs() string {
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	glyph := string(spinner[m.spinnerStep%len(spinner)])
	labels := make([]string, len(m.jobs))
	for i, j := range m.jobs {
		labels[i] = j.label
	}
	return m.theme.accent.render(glyph) + " " + strings.Join(labels, ", ") + "…  " + m.theme.quiet.render(m.progress)
}

// showProgress does not wait for the event loop, which is not running while a job has the terminal.
func (b *backend) showProgress(progress string) {
	go b.update(func(m *model) {
		if len(m.jobs) > 0 {
			m.progress = escapeToOneLine(progress)
		}
	})
}
