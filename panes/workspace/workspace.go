// Package workspace builds the commands that run in a worker's worktree, or in the clean checkout of its checks. It
// gives them their environment, and runs them in the worker's Confinement.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/pool"
	"github.com/wavedeck/wavedeck/worktree"
)

// A Workspace is a checkout in which commands run for a worker.
type Workspace struct {
	// AlsoRead lists further folders that a sandbox may read, unless they are hidden.
	AlsoRead []string

	worker  *ledger.Worker
	repo    *worktree.Repo
	isCheck bool
	port    int // the first of its own, or 0
	plan    plan
}

// A plan is all that is needed to build a command's environment. For a sandboxed worker, that is done in the sandbox:
// it follows the checkout's links, and may run the checkout's Python.
type plan struct {
	Dir, Main, GitDir, Scratch string
	Trees                      []string // their files count as the repository's sources
	Subfolder                  string
	FirstOnPath                string
	Vars                       []string // these win over the inherited ones
}

// OfWorker returns the workspace of a worker's setup, agent and teardown.
func OfWorker(ctx context.Context, w *ledger.Worker) (*Workspace, error) {
	repo, err := worktree.Reopen(ctx, w.Ledger.Checkout)
	if err != nil {
		return nil, err
	}
	bin := w.Ledger.BinPath()
	vars := []string{"WAVEDECK_WORKER=" + w.Name, "WAVEDECK_REPORTS=" + w.ReportsDir(), "WAVEDECK_BIN=" + bin, worktree.SyncVariable}
	port := 0
	if w.Launch != nil {
		port = w.Launch.Port
		vars = append(vars, "WAVEDECK_PORT="+strconv.Itoa(port))
	}
	return &Workspace{worker: w, repo: repo, port: port, plan: plan{
		Dir: w.Worktree(), Main: repo.Main, GitDir: repo.Common, Scratch: w.Path("env", "worker"), Trees: []string{w.FirstCommit()},
		FirstOnPath: filepath.Dir(bin), Vars: append(vars, ConfinementOf(w).workerVars()...),
	}}, nil
}

// CheckScratch is the folder for the files that a check needs outside its checkout.
func CheckScratch(w *ledger.Worker) string { return w.PathOnMachine("env", "check") }

// OfCheck returns the workspace of a worker's checks. The files of the given trees count as the repository's sources.
func OfCheck(repo *worktree.Repo, w *ledger.Worker, dir string, port int, trees ...string) *Workspace {
	return &Workspace{worker: w, repo: repo, isCheck: true, port: port, plan: plan{
		Dir: dir, Main: repo.Main, GitDir: repo.Common, Scratch: CheckScratch(w), Trees: trees,
		Vars: []string{"WAVEDECK_PORT=" + strconv.Itoa(port)},
	}}
}

// Install returns the request for the workspace's dependencies. The caller says how to run their commands.
func (s *Workspace) Install(all settings.Settings) pool.Install {
	return pool.Install{Deps: all.Deps, Worker: s.worker, Repo: s.repo, Rules: ConfinementOf(s.worker).Rules(all), Scratch: s.plan.Scratch}
}

// A Program is what to run in a workspace.
type Program struct {
	Argv      []string
	Subfolder string   // where it starts
	Vars      []string // added to its environment
	ByPerson  bool     // the comments that it posts are not the worker's

	// These matter only in a sandbox.
	OnTerminal bool // it is given a terminal
	MayLinger  bool // what it leaves running, such as a server, goes on after it
}

// A Command is ready to start. Call Started once it has.
type Command struct {
	*exec.Cmd
	TempDir string // where its temporary files are, outside any sandbox

	leaks   []string
	run     *sandbox.Run
	refused refusedHosts
}

// Started waits until a sandbox has been made. It describes each way back to the sources of another checkout that
// could not be closed.
func (c *Command) Started() (leaks []string, err error) {
	if c.run != nil {
		return c.run.Started()
	}
	return c.leaks, nil
}

// Command builds a program's environment from this process's own. Call it just before each command, because the one
// before may have made links that need mending. A sandbox's network works until ctx ends.
func (s *Workspace) Command(ctx context.Context, program Program) (*Command, error) {
	p := s.plan
	p.Subfolder, p.Vars = program.Subfolder, slices.Concat(p.Vars, []string{"WAVEDECK_MAIN=" + s.worker.Ledger.Checkout}, program.Vars)
	if !s.isCheck && !program.ByPerson {
		var err error
		if p.FirstOnPath, err = withForgeTools(s.worker.Ledger, p.FirstOnPath); err != nil {
			return nil, err
		}
	}
	return ConfinementOf(s.worker).command(ctx, s, p, program)
}

func (p plan) env(ctx context.Context) (proc.Env, error) {
	checkout := proc.Checkout{Dir: p.Dir, Main: p.Main, GitDir: p.GitDir, Scratch: p.Scratch}
	checkout.Tracked = func() (all []string, err error) {
		repo := &worktree.Repo{Common: p.GitDir}
		for _, tree := range p.Trees {
			files, listErr := repo.Files(ctx, tree)
			all, err = append(all, files...), errors.Join(err, listErr)
		}
		return all, err
	}
	env, err := checkout.Env(ctx, os.Environ())
	if err != nil {
		return env, err
	}
	if p.FirstOnPath != "" {
		env.Vars = append(env.Vars, "PATH="+p.FirstOnPath+string(os.PathListSeparator)+env.Get("PATH"))
	}
	env.Vars = append(env.Vars, p.Vars...)
	return env.In(p.Subfolder)
}

// AgentHome says where the worker's agent keeps its files, and what it may do unasked.
func AgentHome(w *ledger.Worker) agents.Home { return ConfinementOf(w).agentHome() }

// ConversationOf returns what is known of the conversation of the worker's agent.
func ConversationOf(w *ledger.Worker) agents.Search {
	search := agents.Search{
		Conversation: agents.Conversation{ID: w.Conversation.ID, Path: w.Conversation.Transcript},
		Worktree:     w.StartDir(), Home: AgentHome(w), Since: w.Conversation.Since,
	}
	if w.Launch != nil {
		search.Agent = proc.Process(w.Launch.Agent)
	}
	return search
}

// UserCommandMark is in the environment of all that a UserCommand starts.
func UserCommandMark(w *ledger.Worker) string { return "WAVEDECK_EXEC=" + worker.DigestOf(w.Path()) }

// UserCommand returns a command of the user's own, or their shell, to run in a worker's worktree.
func UserCommand(ctx context.Context, w *ledger.Worker, argv []string) (*exec.Cmd, error) {
	space, err := OfWorker(ctx, w)
	if err != nil {
		return nil, err
	}
	if len(argv) == 0 {
		argv = []string{cmp.Or(os.Getenv("SHELL"), "sh")}
	}
	cmd, err := space.Command(ctx, Program{Argv: argv, Vars: []string{UserCommandMark(w)}, OnTerminal: true, ByPerson: true})
	if err != nil {
		return nil, err
	}
	return cmd.Cmd, cmd.Err
}

// Become makes this process the command, and returns only if that cannot start. If the command has extra files, this
// process stays beside it and exits with its code: it serves a sandbox's network, or holds a link open.
func Become(cmd *exec.Cmd) error {
	if len(cmd.ExtraFiles) == 0 {
		if err := os.Chdir(cmd.Dir); err != nil {
			return err
		}
		return fmt.Errorf("%s: %w", cmd.Path, syscall.Exec(cmd.Path, cmd.Args, cmd.Environ()))
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGQUIT) // the terminal sends them to the command too
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	os.Exit(cmd.ProcessState.ExitCode())
	return nil
}
