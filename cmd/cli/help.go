package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wavedeck/wavedeck/cmd/api"
)

// everydayVerbs lead the help. The others are listed only by name.
const everydayVerbs = "init dispatch ls show attach resume diff land stop prune"

const (
	helpWidth = 80
	// rareMark is the annotation of a flag that is api.Rare.
	rareMark = "rare"
)

// shortenHelp makes --help show what a person needs each day, and adds --help-all for the rest.
func shortenHelp(root *cobra.Command) {
	showsAll := false
	root.PersistentFlags().BoolFunc("help-all", "show every command and flag", func(string) error {
		showsAll = true
		return pflag.ErrHelp
	})
	fullUsage := root.UsageFunc()
	root.SetUsageFunc(func(command *cobra.Command) error {
		if showsAll {
			command.Flags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = false })
			return fullUsage(command)
		}
		printShortUsage(command.OutOrStderr(), command)
		return nil
	})
}

func printShortUsage(out io.Writer, command *cobra.Command) {
	fmt.Fprintf(out, "Usage:\n  %s\n", command.UseLine())
	if command.HasExample() {
		fmt.Fprintf(out, "\nExamples:\n%s\n", command.Example)
	}
	printVerbs(out, command)

	shown := pflag.NewFlagSet("", pflag.ContinueOnError)
	shown.SortFlags = false
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if _, isRare := flag.Annotations[rareMark]; !isRare && flag.Name != "help" {
			shown.AddFlag(flag)
		}
	})
	shown.AddFlagSet(command.InheritedFlags())
	fmt.Fprint(out, "\nFlags:\n", shown.FlagUsagesWrapped(helpWidth))
}

func printVerbs(out io.Writer, parent *cobra.Command) {
	if !parent.HasAvailableSubCommands() {
		return
	}
	leading := slices.Clone(parent.Commands())
	var others []string
	if !parent.HasParent() {
		everyday := strings.Fields(everydayVerbs)
		leading = slices.DeleteFunc(leading, func(verb *cobra.Command) bool {
			isEveryday := slices.Contains(everyday, verb.Name())
			if !isEveryday && verb.IsAvailableCommand() {
				others = append(others, verb.Name())
			}
			return !isEveryday
		})
		slices.SortFunc(leading, func(a, b *cobra.Command) int {
			return slices.Index(everyday, a.Name()) - slices.Index(everyday, b.Name())
		})
	}
	fmt.Fprintln(out, "\nCommands:")
	for _, verb := range leading {
		summary := ansi.Wordwrap(verb.Short, helpWidth-len("  dispatch  "), "")
		fmt.Fprintf(out, "  %-8s  %s\n", verb.Name(), strings.ReplaceAll(summary, "\n", "\n            "))
	}
	if len(others) > 0 {
		names := ansi.Wordwrap(strings.Join(others, ", "), helpWidth-2, "")
		fmt.Fprintf(out, "\nMore, mostly for scripts and agents:\n  %s\n", strings.ReplaceAll(names, "\n", "\n  "))
	}
}

// namedValue is a flag's value with a name for help, which would otherwise show its Go type.
type namedValue struct {
	pflag.Value
	name string
}

func (v namedValue) Type() string { return v.name }

// describeFlag prepares a flag for help. Unless its help names the value, the last word of its own name does.
func describeFlag(flag *pflag.Flag, p api.Param) {
	flag.Hidden = p.Listing == api.Hidden
	if p.Listing == api.Rare {
		flag.Annotations = map[string][]string{rareMark: nil}
	}
	switch p.Value.(type) {
	case *int:
		flag.Value = namedValue{flag.Value, "N"}
	case *string, *[]string:
		flag.Value = namedValue{flag.Value, strings.ToUpper(p.Name[strings.LastIndex(p.Name, "-")+1:])}
		flag.DefValue = strings.Trim(flag.DefValue, "[]")
	}
}
