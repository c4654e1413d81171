package app

import (
	"context"
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/text"
)

// askForMissingKeys asks, if the settings are strict, for what each brief leaves out.
func (d *dispatch) askForMissingKeys(ctx context.Context) error {
	if !d.settings.Strict || d.Ask == nil || d.Yes {
		return nil
	}
	state, err := d.unprunedState(ctx)
	if err != nil {
		return err
	}
	state.Pane = d.Pane
	for _, draft := range d.drafts {
		for _, missing := range draft.Questions(state) {
			if err := d.askUntilValid(draft, missing); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *dispatch) askUntilValid(draft *briefs.Draft, missing briefs.Question) error {
	question := notice.Question{Text: text.Escape(draft.File) + ": " + missing.Prompt, Default: missing.Default}
	for {
		answer, err := d.Ask(question)
		if err != nil {
			return notice.ErrDeclined
		}
		err = draft.Answer(missing, strings.TrimSpace(answer))
		if err == nil {
			return nil
		}
		question.Details = err.Error()
	}
}

// confirmWave gets a person's confirmation if the settings are strict, or if needs-human work would start now.
func (d *dispatch) confirmWave() error {
	if d.Yes {
		return nil
	}
	var created, needHuman []string
	var texts, issues strings.Builder
	for _, b := range d.previews {
		if b.Adopted {
			continue
		}
		created = append(created, b.Name)
		fmt.Fprintf(&texts, "\n── %s ──\n%s\n", b.Name, b.Text)
		startsNow := !d.Hold && len(b.After) == 0 && b.Subject == ""
		if b.NeedsHuman() && startsNow {
			needHuman = append(needHuman, b.Name)
			if b.IssueURL != "" {
				fmt.Fprintf(&issues, "── %s ──\n%s\n", b.Name, b.Goal)
			}
		}
	}
	if d.settings.Strict && len(created) > 0 {
		clause := "the settings are strict, and this dispatches " + strings.Join(created, ", ")
		if len(needHuman) > 0 {
			clause += " (needs-human: " + strings.Join(needHuman, ", ") + ")"
		}
		return d.Confirm(clause, texts.String())
	}
	if len(needHuman) > 0 {
		return d.Confirm("this starts needs-human work ("+strings.Join(needHuman, ", ")+")", issues.String())
	}
	return nil
}
