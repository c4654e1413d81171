package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/listing"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/worktree"
)

// Verb is the hidden verb that runs Enter.
const Verb = "_sandboxed"

// SandboxVariable is set in a sandbox.
const SandboxVariable = "WAVEDECK_SANDBOX"

// OutputVariable tells a sandboxed worker, which cannot read its record, the most bytes in a report's file.
const OutputVariable = "WAVEDECK_OUTPUT"

// Enter is the first program in a sandbox. Its arguments are a plan and a command. It returns only if it fails.
func Enter(ctx context.Context, args []string) error {
	return sandbox.Enter(func() (*exec.Cmd, []string, error) {
		var p plan
		if err := json.Unmarshal([]byte(args[0]), &p); err != nil {
			return nil, nil, err
		}
		env, err := p.env(ctx)
		return env.Command(args[1:]), env.Leaks, err
	})
}

// bubblewrap confines a worker with bwrap. The worker sees neither the config nor the stash of the user's repository.
type bubblewrap struct{ w *ledger.Worker }

func (bubblewrap) Git(repo *worktree.Repo) *worktree.Repo { return repo.ForSandbox() }

func (bubblewrap) ReadyCheckout(ctx context.Context, repo *worktree.Repo, dir, branch, base string) error {
	return repo.MakePrivateGit(ctx, dir, branch, base)
}

func (b bubblewrap) Rules(s settings.Settings) string {
	limits := s.Sandbox.Limits(b.w.Spec.SandboxLimits)
	return fmt.Sprintf("%q %q %q %q %q %t", s.Sandbox.Read, s.Sandbox.Env, s.Sandbox.Write, limits.Hide, limits.Network, limits.Network == nil)
}

func (bubblewrap) GuardTurn() func() { return func() {} }

func (bubblewrap) GuardChecks(*worktree.Repo) func() { return func() {} }

func (b bubblewrap) Stashes(_ context.Context, repo *worktree.Repo) ([]worktree.Stash, bool, error) {
	return nil, repo.HasPrivateStash(b.w.Worktree()), nil
}

func (b bubblewrap) workerVars() []string {
	return []string{OutputVariable + "=" + strconv.Itoa(b.w.Spec.Output), "WAVEDECK_BRIEF=" + b.w.SandboxBriefFile()}
}

func (bubblewrap) command(ctx context.Context, s *Workspace, p plan, program Program) (*Command, error) {
	policy, cacheVars, err := s.policy(ctx, program)
	if err != nil {
		return nil, err
	}
	policy.KeepsTerminal, policy.EndsWithCommand = program.OnTerminal, !program.MayLinger
	encoded, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	// The program's variables are given to bwrap too, because one of them marks the processes that stop must end.
	env := slices.Concat(proc.CleanEnv(os.Environ()), cacheVars, p.Vars, []string{SandboxVariable + "=1"})
	helper := append([]string{s.worker.Ledger.BinPath(), Verb, string(encoded)}, program.Argv...)
	c := &Command{TempDir: s.own().Tmp()}
	start := time.Now()
	isAgent := slices.ContainsFunc(program.Argv, func(word string) bool { return filepath.Base(word) == s.worker.Spec.Agent })
	policy.Network.Refused = func(host string) {
		if !isAgent || !agents.IsOwnTraffic(host, time.Since(start)) {
			c.refused.note(s.worker, host)
		}
	}
	c.Cmd, c.run, err = policy.Command(ctx, p.Dir, env, helper)
	return c, err
}

// policy returns what a program in the workspace may do, and the variables that its tools need.
func (s *Workspace) policy(ctx context.Context, program Program) (policy sandbox.Policy, vars []string, err error) {
	w := s.worker
	all, err := settings.InForce(w.Ledger)
	if err != nil {
		return policy, nil, err
	}
	policy.Env = all.Sandbox.Env
	if !s.isCheck {
		policy.Env = slices.Concat(policy.Env, agents.LoginVariables(w.Spec.Agent))
	}
	policy.Network = s.network(all.Sandbox)
	// The sandbox sees these in place of the user's .npmrc and the like.
	copies := sandbox.UserSettings()
	policy.Mounts, vars, err = s.mounts(ctx, all.Sandbox, copies, program)
	if err == nil && !s.isCheck {
		err = agents.CleanSettings(policy, w.Spec.Agent, w.AgentFolders())
	}
	return policy, vars, err
}

func (b bubblewrap) agentHome() agents.Home {
	w := b.w
	command := func(ctx context.Context, argv ...string) (*exec.Cmd, error) {
		space, err := OfWorker(ctx, w)
		if err != nil {
			return nil, err
		}
		cmd, err := space.Command(ctx, Program{Argv: argv, Subfolder: w.Spec.Dir})
		if err != nil {
			return nil, err
		}
		return cmd.Cmd, nil
	}
	policy := func() (policy sandbox.Policy, err error) {
		space, err := OfWorker(context.TODO(), w)
		if err == nil {
			policy, _, err = space.policy(context.TODO(), Program{Argv: []string{w.Spec.Agent}})
		}
		return policy, err
	}
	// The sandbox is what bounds the agent, so by default it asks for nothing.
	return agents.Home{Private: w.AgentFiles(), Root: w.AgentFolders(), Run: command, Policy: policy, DefaultMode: "bypassPermissions", Trusted: true}
}

// RemoveTemporaryFiles deletes what a check's sandbox wrote, so that the worker's code in one check cannot sway the next.
func (s *Workspace) RemoveTemporaryFiles() error { return listing.RemoveAll(string(s.own())) }

// RemoveCaches deletes a worker's build folders, and the caches and temporary files of its sandboxes. Its conversations stay.
func RemoveCaches(w *ledger.Worker) error {
	return errors.Join(listing.RemoveAll(w.Path("env")),
		listing.RemoveAll(w.SandboxPath("worker")), listing.RemoveAll(w.SandboxPath("check")))
}
