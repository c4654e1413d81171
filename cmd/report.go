package cmd

import (
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/gate/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

func (a *app) report() *cobra.Command {
	var slots ledger.ReportFields
	var pr string
	c := &cobra.Command{
		Use:     "report --status STATUS",
		Short:   "Say, from inside a worker, how its round ended",
		Example: "  wavedeck report --status blocked --note 'Which token store should I use?'",
		Args:    cobra.NoArgs,
	}
	c.RunE = func(*cobra.Command, []string) error {
		if c.Flags().Changed("pr") {
			n, err := strconv.Atoi(pr) // an int flag would read 010 as eight
			if err != nil {
				return fmt.Errorf("pr %.40q is not a positive integer", pr)
			}
			slots.PR = &n
		}
		report, err := panes.Report(slots, os.Stdin)
		if err == nil {
			a.doc = reportDoc{inbox.Public(&report)}
		}
		return err
	}
	f := c.Flags()
	f.SortFlags = false
	f.StringVar((*string)(&slots.Status), "status", "", "planned, done, blocked, failed or partial")
	f.StringVar(&slots.Note, "note", "", "one line of at most 200 characters; needed unless done or planned")
	f.StringVar(&pr, "pr", "", "the `NUMBER` of a pull request")
	f.StringVar(&slots.File, "file", "", "keep the longer text at `PATH`, or on stdin for -, beside the report")
	_ = c.MarkFlagRequired("status")
	return c
}

type reportDoc struct {
	Report *inbox.PublicReport `json:"report"`
}

func (d reportDoc) print(w io.Writer) { fmt.Fprintln(w, "reported", d.Report.Status) }
