package cmd

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/agents"
)

func (a *app) read() *cobra.Command {
	var history, transcript bool
	c := &cobra.Command{
		Use:               "read NAME",
		Short:             "Print a worker's screen, scrollback or transcript",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeWorkers,
	}
	c.RunE = a.withWorker(func(_ context.Context, d *panes.Deck, w *ledger.Worker, _ []string) error {
		if !transcript {
			screen, err := d.Read(w, history)
			a.doc = textDoc{screen}
			return err
		}
		entries, err := d.Transcript(w)
		if err == nil {
			a.doc = transcriptDoc{panes.Transcribe(entries), entries, panes.Usage(w)}
		}
		return err
	})
	c.Flags().BoolVar(&history, "history", false, "with the lines that have scrolled off")
	c.Flags().BoolVar(&transcript, "transcript", false, "the agent's own record of the conversation, and the tokens used")
	c.MarkFlagsMutuallyExclusive("history", "transcript")
	return c
}

type transcriptDoc struct {
	Text    string         `json:"text"`
	Entries []agents.Entry `json:"entries"`
	Usage   *agents.Usage  `json:"usage"`
}

func (d transcriptDoc) print(w io.Writer) {
	fmt.Fprintf(w, "%s\n\ntokens: %s\n", d.Text, tokens(d.Usage))
}

func tokens(u *agents.Usage) string {
	if u == nil {
		return "unknown"
	}
	return fmt.Sprintf("%d in (%d cached), %d out", u.Input, u.Cached, u.Output)
}
