package agents

import (
	"cmp"

	"github.com/wavedeck/wavedeck/panes/screen"
)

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
	if p.Name == scriptedName {
		return scriptedBox(rowsOf(text))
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

func escapeKey() []screen.Key { return []screen.Key{{Code: screen.KeyEscape}} }

func ctrlC() []screen.Key { return []screen.Key{{Code: 'c', Mod: screen.Ctrl}} }
