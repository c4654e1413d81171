package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/cmd/api"
	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/text"
)

// addVerb adds the command that fills in a verb's request and runs it.
func (c *cli) addVerb(root *cobra.Command, verb *api.Verb) {
	request := verb.New()
	params := request.Params()
	words := strings.Fields(verb.Name)
	command := &cobra.Command{
		Use:        strings.TrimSpace(words[len(words)-1] + " " + verb.Synopsis),
		Short:      verb.Summary,
		Long:       verb.Help,
		Example:    verb.Example,
		GroupID:    verb.Group,
		SuggestFor: verb.SuggestFor,
		Args: cobra.MatchAll(checkArgs(params), func(command *cobra.Command, _ []string) error {
			return usageError(command, verb.CheckExclusive(command.Flags().Changed, "--"))
		}),
		RunE: func(command *cobra.Command, args []string) error {
			err := bindArgs(command, params, args)
			if err == nil {
				c.doc, err = request.Run(command.Context(), c.call())
			}
			return err
		},
	}
	command.Flags().SortFlags = false
	for _, param := range params {
		if param.Place == api.Flag {
			c.addFlag(command, param)
		} else if param.Workers {
			command.ValidArgsFunction = c.completeWorkers
		}
	}
	parent, _, _ := root.Find(words[:len(words)-1]) // a parent comes before its subcommands in api.Verbs
	parent.AddCommand(command)
}

func (c *cli) addFlag(command *cobra.Command, p api.Param) {
	flags := command.Flags()
	switch value := p.Value.(type) {
	case *bool:
		flags.BoolVarP(value, p.Name, p.Short, *value, p.Help)
	case *string:
		flags.StringVarP(value, p.Name, p.Short, *value, p.Help)
	case *[]string:
		flags.StringArrayVarP(value, p.Name, p.Short, *value, p.Help)
	case *int:
		flags.IntVarP(value, p.Name, p.Short, *value, p.Help)
	case *time.Duration:
		flags.VarP((*duration)(value), p.Name, p.Short, p.Help)
	case *api.NamesSwitch:
		flags.VarPF(namesSwitch{value}, p.Name, p.Short, p.Help).NoOptDefVal = "true"
	default:
		panic(fmt.Sprintf("flag --%s has the unknown type %T", p.Name, value))
	}
	describeFlag(flags.Lookup(p.Name), p)
	// These fail only for a flag that does not exist.
	if p.Required {
		_ = command.MarkFlagRequired(p.Name)
	}
	if p.Workers {
		_ = command.RegisterFlagCompletionFunc(p.Name, c.completeWorkers)
	}
	if len(p.Choices) > 0 {
		choices := cobra.FixedCompletions(p.Choices, cobra.ShellCompDirectiveNoFileComp)
		_ = command.RegisterFlagCompletionFunc(p.Name, choices)
	}
}

// duration is a flag that takes days too.
type duration time.Duration

func (d *duration) Type() string { return "TIME" }

func (d *duration) String() string {
	if *d == 0 {
		return "0" // help then shows no default
	}
	return time.Duration(*d).String()
}

func (d *duration) Set(value string) error {
	parsed, err := text.ParseDuration(value)
	*d = duration(parsed)
	return err
}

// namesSwitch makes an api.NamesSwitch a flag.
type namesSwitch struct{ *api.NamesSwitch }

func (namesSwitch) String() string   { return "false" }
func (namesSwitch) Type() string     { return "bool" }
func (namesSwitch) IsBoolFlag() bool { return true }

func (s namesSwitch) Set(value string) error {
	s.On = true
	if value != "true" {
		s.Names = append(s.Names, value)
	}
	return nil
}

// checkArgs returns the check of how many arguments a command has.
func checkArgs(params []api.Param) cobra.PositionalArgs {
	required, takesMore := 0, false
	for _, p := range params {
		if p.Place != api.Flag && p.Required {
			required++
		}
		if p.Place != api.Flag && p.Place != api.Arg {
			takesMore = true
		}
	}
	check := cobra.ExactArgs(required)
	if takesMore {
		check = cobra.MinimumNArgs(required)
	} else if required == 0 {
		check = cobra.NoArgs
	}
	return func(command *cobra.Command, args []string) error { return usageError(command, check(command, args)) }
}

// bindArgs puts the arguments into a request, and records which parameters were given.
func bindArgs(command *cobra.Command, params []api.Param, args []string) error {
	var afterDash []string
	takesCommand := slices.ContainsFunc(params, func(p api.Param) bool { return p.Place == api.AfterDash })
	if dash := command.ArgsLenAtDash(); takesCommand && dash >= 0 {
		args, afterDash = args[:dash], args[dash:]
	}
	for _, p := range params {
		given := len(args) > 0
		switch p.Place {
		case api.Flag:
			given = command.Flags().Changed(p.Name)
		case api.Arg:
			if p.Unless != nil && *p.Unless {
				continue
			}
			if !given {
				return usageError(command, fmt.Errorf("the %s is missing", p.Name))
			}
			*p.Value.(*string), args = args[0], args[1:]
		case api.Args:
			*p.Value.(*[]string) = args
		case api.AfterDash:
			*p.Value.(*[]string), given = afterDash, len(afterDash) > 0
		case api.Words:
			joined, err := joinWords(args)
			if err != nil {
				return err
			}
			*p.Value.(*string) = joined
		}
		if p.Given != nil {
			*p.Given = given
		}
	}
	return nil
}

func joinWords(args []string) (string, error) {
	if len(args) == 1 && args[0] == "-" {
		return text.Read(os.Stdin, text.MaxMessage, "a message")
	}
	return strings.Join(args, " "), nil
}

// completeWorkers offers the workers' names, with their states.
func (c *cli) completeWorkers(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var names []cobra.Completion
	if a, err := app.Open(command.Context(), app.Session{RepoPath: c.repo}); err == nil {
		workers, _ := a.List(app.Filter{}) // a shell has no place to show an error
		for _, w := range workers {
			if !slices.Contains(args, w.Name) {
				names = append(names, cobra.CompletionWithDesc(w.Name, string(w.State())))
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
