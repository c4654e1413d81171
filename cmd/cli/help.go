package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wavedeck/wavedeck/cmd/api"
)

// usageWithRareFlagsLast returns a command's usage function. It lists the rare flags in a section of their own.
func usageWithRareFlagsLast(params []api.Param) func(*cobra.Command) error {
	return func(command *cobra.Command) error {
		rare := pflag.NewFlagSet("", pflag.ContinueOnError)
		rare.SortFlags = false
		for _, param := range params {
			if param.IsRare {
				flag := command.Flags().Lookup(param.Name)
				rare.AddFlag(new(*flag))
				flag.Hidden = true
				defer func() { flag.Hidden = false }()
			}
		}
		err := command.Root().UsageFunc()(command)
		if rare.HasFlags() {
			fmt.Fprint(command.OutOrStderr(), "\nMore Flags:\n", rare.FlagUsages())
		}
		return err
	}
}
