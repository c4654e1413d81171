package cmd

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/internal/doctor"
)

func (a *app) doctor() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check git, the agents, the settings and the state folder, and look for leftovers",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			findings, err := doctor.Examine(context.TODO(), a.repo)
			a.doc = doctorDoc{findings}
			return err
		},
	}
}

type doctorDoc struct {
	Checks []doctor.Finding `json:"checks"`
}

func (d doctorDoc) print(w io.Writer) {
	for _, f := range d.Checks {
		fmt.Fprintf(w, "%-7s  %-9s  %s\n", f.Level, f.Name, f.Detail)
		if f.Mend != "" {
			fmt.Fprintf(w, "%-20smend: %s\n", "", f.Mend)
		}
	}
}
