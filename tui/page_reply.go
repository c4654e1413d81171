package tui

import (
	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// A reply is a message being written to a worker, beside that worker's transcript.
type reply struct {
	row
	message    *textArea
	transcript *pager
	openedFrom page // nil for the overview
	sending    bool
	problem    []string // why the last attempt to send failed
}

func (m *model) openReply(r row) tea.Cmd {
	p := m.replies[r.ID()]
	if p == nil {
		p = &reply{message: newTextArea("Your message"), transcript: &pager{title: r.Name}}
		m.replies[r.ID()] = p
	}
	p.row, p.openedFrom = r, m.page
	m.page = p
	return m.startJob("reading "+r.Name, func() updateFunc {
		const toolLines = 3
		transcript, err := m.backend.transcriptPage(r, toolLines)
		if err != nil { // A plain command has only what it printed.
			transcript, err = m.backend.scrollbackPage(r)
		}
		if r.Plan() != nil {
			transcript, err = readPlan(r)
		}
		return func(*model) tea.Cmd {
			if err == nil {
				p.transcript = transcript
			}
			return nil
		}
	})
}

func (p *reply) hints() []hint {
	send := hint{"enter", "send"}
	if !p.Live {
		send.action = "resume"
	}
	return []hint{{"ctrl+j", "new line"}, {"pgup", "scroll"}, {"ctrl+g", "editor"}, send, {"esc", "back"}}
}

func (p *reply) input(m *model, msg tea.Msg) tea.Cmd {
	switch key := keyName(msg); {
	case key == "esc" || key == "ctrl+c":
		m.page = p.openedFrom
	case key == "pgup" || key == "pgdown" || wheelDirection(msg) != 0:
		p.transcript.scroll(scrollDistance(msg, p.transcript.height, 0))
	case p.sending:
		// The text must not change while it is being sent.
	case key == "enter":
		return p.send(m)
	default:
		return m.messageInput(p.message, msg)
	}
	return nil
}

// messageInput edits a text area in which Enter has another use.
func (m *model) messageInput(area *textArea, msg tea.Msg) tea.Cmd {
	switch keyName(msg) {
	case "ctrl+g":
		return m.openEditor(area)
	case "ctrl+j", "shift+enter", "alt+enter":
		msg = tea.KeyPressMsg{Code: tea.KeyEnter}
	}
	return m.showError(area.input(msg))
}

func (p *reply) send(m *model) tea.Cmd {
	r, message := p.row, p.message.text()
	if message == "" && r.Live {
		return m.showResult("write a message first")
	}
	p.sending, p.problem = true, nil
	return m.startJob("sending to "+r.Name, func() updateFunc {
		result, stored, err := m.backend.sendMessage(r, message)
		return func(m *model) tea.Cmd {
			p.sending = false
			if stored {
				delete(m.replies, r.ID())
			}
			if stored && m.page == p {
				m.page = p.openedFrom
			}
			switch {
			case err == nil:
				return m.showResult(result)
			case m.page == p:
				p.problem = escapeLines(apperr.Text(err))
				return nil
			}
			return m.showError(err)
		}
	})
}

// sendMessage sends text to a worker, and resumes the worker if it has ended. The ledger may have stored the text even
// if there is an error. The caller must then drop the text, or the person would send it twice.
func (b *backend) sendMessage(r row, message string) (result string, stored bool, err error) {
	result, err = b.call(r.Ledger, func(call Repository) (string, error) {
		before := r.Load()
		now, err := call.Reply(b.ctx, before, message, false)
		stored = err == nil || now.Messages > before.Messages
		if now.Delivery() == worker.Queued {
			return "queued for " + r.Name + ", until it is at an empty prompt", err
		}
		return "sent to " + r.Name, err
	})
	return result, stored, err
}

func (p *reply) draw(m *model, w, h int) block {
	p.row = m.workers.latest(p.row)
	const minWidthSideBySide = 120
	if w < minWidthSideBySide {
		return p.transcript.drawAbove(m, p.drawMessage(m, w, min(5, h-2)), w, h)
	}
	left := w * 3 / 5
	right := w - left - 1
	transcript := p.transcript.draw(m, left, h).sized(left, h)
	message := p.drawMessage(m, right, min(12, h/2)).sized(right, h)
	return sideBySide(transcript, m.theme.rule.render("│"), message)
}

func (p *reply) drawMessage(m *model, w, boxHeight int) block {
	t, title := m.theme, "Reply to "+p.fullName()
	if !p.Live {
		title = "Resume " + p.fullName()
	}
	b := block{lines: []string{t.heading(title, t.status(p.row), w)}}
	notes := []string{m.drawSentence(p.row)}
	if p.state == worker.Stalled && p.Launch.Activity == worker.AtDialog {
		notes = append(notes, t.quiet.render("A message waits until the dialog is answered: esc, then i."))
	}
	for _, line := range p.problem {
		notes = append(notes, t.bad.render(line))
	}
	for _, line := range notes {
		b.addBlock(" ", block{lines: wrap(line, w-2)})
	}
	b.addBlock(" ", p.message.draw(t.accent, w-2, boxHeight))
	return b
}
