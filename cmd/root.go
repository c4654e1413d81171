// Package cmd is the command line: a file per verb, which parses, calls one function and prints. With --json, stdout
// is one document whatever happens, and errors become exit codes in one place.
package cmd

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/demo"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/host"
)

// version is set by the release build.
var version string

// Main runs wavedeck with the arguments after its name, and returns the exit code.
func Main(args []string) int {
	if code, hidden := runHidden(args); hidden {
		return code
	}
	a := &app{}
	root := a.root(args)
	// Known before parsing, so that a bad flag is answered in JSON too.
	flags := args
	if i := slices.Index(args, "--"); i >= 0 {
		flags = args[:i]
	}
	a.json = slices.Contains(flags, "--json") || slices.Contains(flags, "--json=true")
	var help bytes.Buffer
	if a.json {
		root.SetOut(&help)
	}
	root.SetArgs(append([]string{}, args...))
	err := root.Execute()
	if a.doc == nil && help.Len() > 0 {
		a.doc = textDoc{help.String()}
	}
	return a.finish(err)
}

// runHidden runs the processes that wavedeck starts for itself. They have no use for the command tree.
func runHidden(args []string) (code int, hidden bool) {
	var err error
	switch {
	case len(args) == 2 && args[0] == host.Verb:
		err = host.Main(args[1])
	case len(args) > 1 && args[0] == verify.Verb:
		err = panes.ServeVerify(context.TODO(), args[1:])
	case len(args) > 0 && args[0] == "_agent":
		return demo.Agent(args[1:]), true
	default:
		return 0, false
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, apperr.Text(err))
	}
	return exitCode(err), true
}

// Root returns the command tree, for the man pages and for tests of the manual.
func Root() *cobra.Command { return (&app{}).root(nil) }

func (a *app) root(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:   "wavedeck",
		Short: "Run a wave of coding agents, each in its own pty and git worktree",
		Long: `Run a wave of coding agents, each in its own pty and git worktree.
With no command, open the dashboard. New here? Try "wavedeck demo".

Exit codes: 0 go on; 1 fix the call; 2 fix the machine; 3 get a person;
4 wait again, or resume; 5 have it redone.`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          a.withDeck(a.dashboard),
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print one JSON document")
	root.PersistentFlags().StringVarP(&a.repo, "repo", "C", ".", "work on the repository at `PATH`")
	root.SetFlagErrorFunc(func(c *cobra.Command, err error) error { return usage(c, err) })
	cobra.EnableCommandSorting = false
	// A gate is waiting for a report, which should not spend its time on the other verbs' flags.
	if len(args) > 0 && args[0] == "report" {
		addVerbs(root, "Wait and answer", a.report())
		return root
	}
	addVerbs(root, "Start", a.demo(), a.initialise(), a.dispatch(), a.run(), a.plan())
	addVerbs(root, "Wait and answer", a.gate(), a.report(), a.send(), a.resume(), a.stop(), a.inbox(), a.handoff())
	addVerbs(root, "Look", a.ls(), a.show(), a.read(), a.diff(), a.attach(), a.doctor())
	addVerbs(root, "Finish", a.verify(), a.accept(), a.land(), a.prune())
	return root
}

func addVerbs(root *cobra.Command, group string, verbs ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: group, Title: group + ":"})
	for _, verb := range verbs {
		verb.GroupID = group
		if check := verb.Args; check != nil {
			verb.Args = func(c *cobra.Command, args []string) error { return usage(c, check(c, args)) }
		}
		root.AddCommand(verb)
	}
}

func usage(c *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	return apperr.Errorf("%w", err).WithHint(`usage: %s; see "%s --help"`, c.UseLine(), c.CommandPath())
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	return "devel"
}

// completeWorkers offers the workers' names, with their states.
func (a *app) completeWorkers(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	if d, err := panes.Open(context.TODO(), a.repo); err == nil {
		workers, _ := d.Ledger.List()
		for _, w := range slices.DeleteFunc(workers, (*ledger.Worker).Pruned) {
			if !slices.Contains(args, w.Name) {
				names = append(names, cobra.CompletionWithDesc(w.Name, string(w.State())))
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
