package cmd

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/briefs/plan"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes"
)

var (
	errHeld       = apperr.New(apperr.Rejected, "the plan is held")
	errNeedsInput = apperr.New(apperr.NeedsPerson, "the plan needs input")
)

func (a *app) plan() *cobra.Command {
	var draftPath, dir string
	c := &cobra.Command{
		Use:   "plan REQUEST --draft FILE",
		Short: "Check a draft of who does what against a fixed roster",
		Long: `Check a coordinator's draft against the request's roster and evidence, and print the
packet. Both are JSON or YAML. It starts nothing, and grants nothing.`,
		Args: cobra.ExactArgs(1),
	}
	c.RunE = func(_ *cobra.Command, args []string) error {
		request, err := plan.ReadRequest(args[0], os.Stdin)
		if err != nil {
			return err
		}
		draft, err := plan.ReadDraft(draftPath, os.Stdin)
		if err != nil {
			return err
		}
		for _, warning := range draft.Warnings {
			warn("warning: " + warning)
		}
		doc := planDoc{Packet: plan.Finalize(request, draft), Written: []string{}}
		switch doc.Packet.Decision {
		case plan.Held:
			err = errHeld
			for _, finding := range doc.Packet.Validation.Findings {
				err = fmt.Errorf("%w\n%s", err, finding.Message)
			}
		case plan.NeedsInput:
			err = fmt.Errorf("%w: %s", errNeedsInput, strings.Join(doc.Packet.MissingContext, "; "))
		default:
			if dir != "" {
				doc.Written, err = panes.WritePlan(context.TODO(), a.repo, doc.Packet, dir)
			}
		}
		a.doc = doc
		return err
	}
	c.Flags().StringVar(&draftPath, "draft", "", "the draft's `FILE`")
	c.Flags().StringVar(&dir, "write", "", "write a brief for each assignment into `DIR`")
	_ = c.MarkFlagRequired("draft")
	return c
}

type planDoc struct {
	Packet  plan.Packet `json:"packet"`
	Written []string    `json:"written"`
}

func (d planDoc) print(w io.Writer) {
	fmt.Fprintf(w, "%s: %s\n", d.Packet.Decision, text.Escape(d.Packet.Objective))
	for _, as := range d.Packet.Assignments {
		fmt.Fprintf(w, "  %s: %s\n", text.Escape(as.Member), text.Quote(as.Task))
	}
	for _, path := range d.Written {
		fmt.Fprintln(w, "wrote", path)
	}
}
