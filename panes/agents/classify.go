package agents

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/screen"
)

// State is what an agent is doing.
type State int

// The states. Only Ready and Error are at the prompt.
const (
	Unknown State = iota // starting, half drawn, or on a screen that no profile knows
	Ready
	Busy
	Dialog
	Error // its last turn failed; it takes a new message
)

func (s State) String() string {
	return [...]string{"unknown", "ready", "busy", "dialog", "error"}[s]
}

// Hold is how long a Ready that was read off the screen must last before it counts.
const Hold = 400 * time.Millisecond

// Reading is one classification. It is comparable.
type Reading struct {
	State State
	// Detail is one line: what a Dialog asks, or the Error.
	Detail string
	// OnScreen says that the state was read off the screen, not reported by the
	// agent. Such a Ready can show for a frame before a dialog or between two
	// steps of a turn: act on it once it has held for Hold.
	OnScreen bool
	// Draft says that the prompt box, read off the screen, holds text. A turn
	// can be too short to be seen Busy. If the paste gave a Draft, then a Ready
	// or Error with no Draft after Enter proves that the agent took it.
	Draft bool
	// Empty says that no conversation is shown above the prompt. An agent that
	// is resuming one is then not ready yet: Gemini drops what it is sent.
	Empty bool
	// Background says that the agent is Ready but still reports working, for a shell, a monitor or a subagent that
	// it left running. Its next turn does not add to Signals.Turns: take Busy as the start.
	Background bool
	// Retrying says that a Busy agent only waits to repeat a request that failed, which can take hours.
	// Detail gives the error.
	Retrying bool
	// ResetsAt is when the usage limit in Detail ends, if the agent shows that. It is worked out from the
	// clock, so it can differ between two readings of one error: keep the first.
	ResetsAt time.Time
}

// sessionList is the Detail of the list of sessions that the left arrow opens in Claude Code and Codex.
const sessionList = "a list of sessions, which Esc closes"

// ReadsScreen reports whether the state has to be read off the screen, which
// must then be at least 80x24.
func (p *Profile) ReadsScreen(sig screen.Signals) bool {
	return p.custom.hasPatterns() || p.look != nil && (!p.sendsStatus || !sig.Status.Seen || p.hidesRetries)
}

// Classify says what the agent is doing. It calls text, which returns the visible screen, at most once.
func (p *Profile) Classify(sig screen.Signals, text func() string) Reading {
	text = sync.OnceValue(text)
	var r Reading
	if p.sendsStatus && sig.Status.Seen {
		r = p.byStatus(sig, text)
	} else {
		r = p.byScreen(sig.Title, text())
		r.OnScreen = true
		if sig.Status.State == screen.Blocked && r.State != Dialog {
			r = Reading{State: Dialog, Detail: sig.Status.Msg}
		}
		if sig.Syncing && (r.State == Ready || r.State == Error) {
			r = Reading{OnScreen: true}
		}
	}
	if r.Detail != "" && r.ResetsAt.IsZero() {
		r.ResetsAt = resetTime(r.Detail, time.Now())
	}
	r.Detail = oneLine(r.Detail)
	return r
}

func (p *Profile) byStatus(sig screen.Signals, text func() string) Reading {
	var r Reading
	switch s := sig.Status; s.State {
	case screen.Blocked:
		if s.Msg == "" {
			if seen := p.byScreen(sig.Title, text()); seen.State == Dialog {
				s.Msg = seen.Detail
			}
		}
		return Reading{State: Dialog, Detail: cmp.Or(s.Msg, s.Kind)}
	case screen.Working:
		if p.acp != nil && s.Msg != "" {
			return Reading{State: Busy, Retrying: true, Detail: s.Msg}
		}
		if p.hidesRetries {
			if seen := p.byScreen(sig.Title, text()); seen.Retrying {
				return seen
			}
		}
		if p.inBackground == nil || !p.inBackground(s.Msg, text) {
			return Reading{State: Busy}
		}
		r = Reading{State: Ready, Background: true}
	case screen.Idle, screen.Done:
		r = Reading{State: Ready}
	case screen.Error:
		r = Reading{State: Error, Detail: s.Msg}
	default: // Claude Code clears its status in its list of sessions
	}
	// Not every dialog is reported, and a report can lag behind its drawing.
	if p.look != nil || p.custom.dialog != nil {
		seen := p.byScreen(sig.Title, text())
		if seen.State == Dialog {
			seen.OnScreen = true
			return seen
		}
		if r.State == Error && r.Detail == "" {
			r.Detail = seen.Detail
		}
	}
	return r
}

func (p *Profile) byScreen(title, text string) Reading {
	own := p.custom.look(title, text)
	if p.look == nil || own.State == Dialog {
		return own
	}
	r := p.look(strings.TrimSpace(title), rowsOf(text))
	switch {
	case r.State == Dialog:
		return r
	case own.State == Busy, r.State == Unknown:
		return own
	}
	return r
}

func oneLine(s string) string { return text.Clip(strings.Join(strings.Fields(s), " "), 200) }

// Box is what the screen shows of the box in which an agent takes a message.
type Box int

// The states of the prompt box.
const (
	// BoxUnseen means that something else may take the keys, such as a menu, a search or a shell prompt.
	// It is also the answer for an agent that the settings define.
	BoxUnseen Box = iota
	BoxEmpty
	BoxFilled
)

// PromptBox reads the prompt box off the screen, even for an agent that reports its own status.
// The status does not say what a person has typed, or that Esc has put the last prompt back.
func (p *Profile) PromptBox(sig screen.Signals, text string) Box {
	if p.box != nil {
		return p.box(rowsOf(text))
	}
	if p.look == nil {
		return BoxUnseen
	}
	title := sig.Title
	if r := p.Classify(sig, func() string { return text }); !r.OnScreen && (r.State == Ready || r.State == Error) {
		title = cmp.Or(p.idleTitle, title) // an agent that reports its status need not keep its title up to date
	}
	seen := p.byScreen(title, text)
	switch {
	case seen.State != Ready && seen.State != Error:
		return BoxUnseen
	case seen.Draft:
		return BoxFilled
	}
	return BoxEmpty
}
