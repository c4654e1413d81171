package tui

import (
	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

// reply is a message being written to a worker, beside its conversation.
type reply struct {
	row
	box     *box
	past    *reader
	sending bool
	problem []string
}

func (m *model) openReply(r row) tea.Cmd {
	p := m.replies[r.Number]
	if p == nil {
		p = &reply{box: newBox("Your message"), past: &reader{title: r.Name}}
		m.replies[r.Number] = p
	}
	p.row, m.page = r, p
	return m.start("reading "+r.Name, func() outcome {
		past, err := m.source.conversation(r.Worker, 3)
		if err != nil { // A plain command has only what it printed.
			past, err = m.source.scrollback(r.Worker)
		}
		return func(*model) tea.Cmd {
			if err == nil {
				p.past = past
			}
			return nil
		}
	})
}

func (p *reply) hints() []hint {
	send := hint{"enter", "send"}
	if !p.Live {
		send.does = "resume"
	}
	return []hint{{"ctrl+j", "new line"}, {"pgup", "scroll"}, {"ctrl+g", "editor"}, send, {"esc", "back"}}
}

func (p *reply) input(m *model, msg tea.Msg) tea.Cmd {
	switch key := keyName(msg); {
	case key == "esc" || key == "ctrl+c":
		m.page = nil
	case key == "pgup" || key == "pgdown" || wheel(msg) != 0:
		p.past.scroll(stride(msg, p.past.height, 0))
	case p.sending:
	case key == "enter":
		return p.send(m)
	case key == "ctrl+g":
		return m.edit(p.box)
	case key == "ctrl+j" || key == "shift+enter" || key == "alt+enter":
		msg = tea.KeyPressMsg{Code: tea.KeyEnter}
		fallthrough
	default:
		if err := p.box.input(msg); err != nil {
			return m.fail(err)
		}
	}
	return nil
}

func (p *reply) send(m *model) tea.Cmd {
	r, message := p.row, p.box.text()
	if message == "" && r.Live {
		return m.say("write a message first")
	}
	p.sending, p.problem = true, nil
	return m.start("sending to "+r.Name, func() outcome {
		deck, warnings := m.source.call()
		before := r.Load()
		now, err := deck.Resume(m.source.ctx, before, panes.ResumeOptions{Body: message})
		kept, result := err == nil || now.Messages > before.Messages, "sent to "+r.Name
		if now.Delivery() == ledger.Queued {
			result = "queued for " + r.Name + ", until it is at an empty prompt"
		}
		return func(m *model) tea.Cmd {
			// Text that the ledger has is let go even on an error, or a second
			// Enter would send it twice.
			if p.sending = false; kept {
				delete(m.replies, r.Number)
				m.close(p)
			}
			switch {
			case err == nil:
				return m.say(joined("  ", result, warnings()))
			case m.page == p:
				p.problem = inert(apperr.Text(err))
				return nil
			}
			return m.fail(err)
		}
	})
}

func (p *reply) draw(m *model, w, h int) block {
	if i := indexOf(m.roster.all, p.Number); i >= 0 {
		p.row = m.roster.all[i]
	}
	if w < 120 {
		writing := p.drawMessage(m, w, min(5, h-2))
		above := max(h-len(writing.lines), 0)
		b := p.past.draw(m, w, above).sized(w, above)
		b.place("", writing)
		return b
	}
	left := w * 3 / 5
	right := w - left - 1
	return beside(p.past.draw(m, left, h).sized(left, h), m.theme.rule.of("│"), p.drawMessage(m, right, min(12, h/2)).sized(right, h))
}

func (p *reply) drawMessage(m *model, w, boxHeight int) block {
	t, title := m.theme, "Reply to "+p.Name
	if !p.Live {
		title = "Resume " + p.Name
	}
	b := block{lines: []string{t.heading(title, t.look(p.state).style.of(string(p.state)), w)}}
	notes := []string{m.sentence(p.row)}
	if p.state == ledger.Stalled && p.Launch.Activity == ledger.AtDialog {
		notes = append(notes, t.quiet.of("A message waits until the dialog is answered: esc, then i."))
	}
	for _, line := range p.problem {
		notes = append(notes, t.bad.of(line))
	}
	for _, line := range notes {
		b.place(" ", block{lines: wrap(line, w-2)})
	}
	b.place(" ", p.box.draw(t.accent, w-2, boxHeight))
	return b
}
