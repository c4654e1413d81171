// Package cli is the command line. It binds flags to the requests of package api, and prints their documents. With
// --json, stdout is one document whatever happens.
package cli

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/cmd/api"
	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/cmd/demo/scripted"
	"github.com/wavedeck/wavedeck/cmd/migrate"
	"github.com/wavedeck/wavedeck/cmd/server"
	"github.com/wavedeck/wavedeck/gate/forge/connect"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/devserver"
	"github.com/wavedeck/wavedeck/panes/driver/acp"
	"github.com/wavedeck/wavedeck/panes/host"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/machine/linker"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

// version is set by the release build.
var version string

// A cli is one call of the command line.
type cli struct {
	json bool
	repo string
	poll time.Duration // of the dashboard

	stderr  stderr
	doc     api.Document // what the verb has to say, with or without an error
	printed bool
}

// Main runs wavedeck with the arguments after its name, and returns the exit code.
func Main(args []string) int {
	ctx := context.Background()
	settings.WithholdTokens()
	ledger.UpdateElsewhere = machine.Update
	workspace.ForgeTools = connect.Tools
	if code, isHidden := runHidden(ctx, args); isHidden {
		return code
	}
	c := &cli{}
	root := c.root(args)
	c.json = wantsJSON(args)
	var help bytes.Buffer
	if c.json {
		root.SetOut(&help)
	}
	root.SetArgs(append([]string{}, args...)) // for nil, cobra would read os.Args
	err := root.ExecuteContext(ctx)
	if c.doc == nil && help.Len() > 0 {
		c.doc = &api.TextDoc{Text: help.String()}
	}
	return c.finish(explainAgentSandbox(err))
}

// wantsJSON looks for --json before the flags are parsed, so that a bad flag is answered in JSON too.
func wantsJSON(args []string) bool {
	if dash := slices.Index(args, "--"); dash >= 0 {
		args = args[:dash]
	}
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}

// exitCannotRun is a shell's status for a command that it cannot find.
const exitCannotRun = 127

// runHidden runs the processes that wavedeck starts for itself. They have no use for the command tree.
func runHidden(ctx context.Context, args []string) (code int, isHidden bool) {
	var err error
	switch {
	case len(args) == 2 && args[0] == machine.HostVerb:
		err = host.Main(args[1])
	case len(args) > 1 && args[0] == ledger.VerifyVerb:
		err = app.ServeVerify(ctx, args[1:])
	case len(args) > 2 && args[0] == workspace.Verb:
		fmt.Fprintln(os.Stderr, "wavedeck:", workspace.Enter(ctx, args[1:]))
		return exitCannotRun, true
	case len(args) > 1 && args[0] == devserver.Verb:
		err = devserver.Main(ctx, args[1:])
	case len(args) > 1 && args[0] == workspace.ToolVerb:
		if code, err = workspace.RunTool(args[1], args[2:], connect.MarkComments); err != nil {
			fmt.Fprintln(os.Stderr, "wavedeck:", err)
			return exitCannotRun, true
		}
		return code, true
	case len(args) == 4 && args[0] == machine.LinkVerb:
		err = linker.Main(ctx, args[1:])
	case len(args) > 1 && args[0] == machine.Verb:
		err = server.Main(ctx, args[1:])
	case len(args) == 2 && args[0] == migrate.Verb:
		err = migrate.Main(ctx, args[1])
	case len(args) > 2 && args[0] == agents.ACPVerb:
		err = acp.Main(args[1:])
	case len(args) > 0 && args[0] == "_agent":
		return scripted.Main(args[1:]), true
	default:
		return 0, false
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, apperr.Text(err))
	}
	return int(apperr.KindOf(err)), true
}

// Root returns the command tree, for the man pages and for tests of the manual.
func Root() *cobra.Command { return (&cli{}).root(nil) }

func (c *cli) root(args []string) *cobra.Command {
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
		RunE:          c.dashboard,
	}
	root.PersistentFlags().BoolVar(&c.json, "json", false, "print one JSON document")
	root.PersistentFlags().StringVarP(&c.repo, "repo", "C", ".", "work on the repository at `PATH`")
	c.poll = app.DefaultPoll
	root.Flags().Bool("all-repos", false, "open the dashboard on every repository, as it does outside one")
	root.Flags().VarPF((*duration)(&c.poll), "poll", "", "how often the dashboard reads pull requests").Hidden = true
	root.SetFlagErrorFunc(usageError)
	shortenHelp(root)
	cobra.EnableCommandSorting = false
	for _, group := range []string{api.GroupStart, api.GroupWait, api.GroupLook, api.GroupFinish} {
		root.AddGroup(&cobra.Group{ID: group, Title: group + ":"})
	}
	// Build only report: its start-up time adds to the latency of a gate.
	if len(args) > 0 && args[0] == api.ReportVerb.Name {
		c.addVerb(root, &api.ReportVerb)
		return root
	}
	root.AddCommand(c.demoCommand(), c.mcpCommand())
	for _, verb := range api.Verbs {
		c.addVerb(root, verb)
	}
	return root
}

// usageError adds the command's synopsis to an error. It returns nil for nil.
func usageError(command *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	return apperr.Errorf("%w", err).WithHint(`usage: %s; see "%s --help"`, command.UseLine(), command.CommandPath())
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
