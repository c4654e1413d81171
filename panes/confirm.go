package panes

import (
	"context"
	"errors"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

// Confirm returns nil if a person at the terminal agrees to what, which is a sentence about something that needs them.
func (d *Deck) Confirm(what string) error {
	if d.Ask == nil {
		return apperr.Errorf("%s, which needs a person's confirmation", what).
			WithHint("run this at a terminal, or pass --yes on a person's word")
	}
	answer, err := d.Ask(what + ". Go ahead? [y/N] ")
	if yes, _ := text.Bool(strings.TrimSpace(answer)); err != nil || !yes {
		return errors.New("declined")
	}
	return nil
}

// interview asks, under strict, for what each brief leaves out.
func (p *preflight) interview(ctx context.Context) error {
	if !p.settings.Strict || p.Ask == nil || p.Yes {
		return nil
	}
	world, _, err := p.world(ctx, p.Ledger.ListActive)
	if err != nil {
		return err
	}
	for _, draft := range p.drafts {
		for _, q := range draft.Questions(world) {
			prompt := text.Escape(draft.File) + ": " + q.Prompt + " "
			if q.Default != "" {
				prompt += "[" + text.Escape(q.Default) + "] "
			}
			for {
				answer, err := p.Ask(prompt)
				if err != nil {
					return errors.New("declined")
				}
				if err = draft.Answer(q, strings.TrimSpace(answer)); err == nil {
					break
				}
				p.Warnf("%v", err)
			}
		}
	}
	return nil
}

// confirm gets a person's word for a strict wave, and for workers that need a human and would start now.
func (p *preflight) confirm() error {
	var fresh, human []string
	for _, b := range p.previews {
		if b.Adopted {
			continue
		}
		fresh = append(fresh, b.Name)
		if b.Weight == ledger.WeightNeedsHuman && !p.Hold && len(b.After) == 0 && b.Subject == "" {
			human = append(human, b.Name)
		}
	}
	switch {
	case p.Yes:
		return nil
	case p.settings.Strict && len(fresh) > 0:
		for _, b := range p.previews {
			if p.Ask != nil && !b.Adopted {
				p.Warnf("\n── %s ──\n%s", b.Name, b.Text)
			}
		}
		what := "the settings are strict, and this dispatches " + strings.Join(fresh, ", ")
		if len(human) > 0 {
			what += " (needs-human: " + strings.Join(human, ", ") + ")"
		}
		return p.Confirm(what)
	case len(human) > 0:
		return p.Confirm("this starts needs-human work (" + strings.Join(human, ", ") + ")")
	}
	return nil
}
