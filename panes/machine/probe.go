package machine

import (
	"context"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/worktree"
)

// Ask puts the probe to a machine that is not a cluster.
func (p Probe) Ask(ctx context.Context, l *ledger.Ledger, machine string) (Probed, error) {
	if machine == worker.LocalMachine {
		return p.Answer(ctx, l.Home)
	}
	return ProbeCall.Call(ctx, target(ledger.Link{Ledger: l, Machine: machine}, ""), p)
}

// Answer looks at this machine, whose state is kept in the folder dir.
func (p Probe) Answer(ctx context.Context, dir string) (found Probed, err error) {
	found.Git, err = worktree.Version(ctx)
	found.GitFailure = link.FailureOf(err)
	own, err := settings.Load("")
	if err != nil {
		return found, err
	}
	defined := own.AgentsOver(p.Agents)
	for _, name := range append(agents.Names(defined), p.Agent) {
		profile, err := agents.Lookup(name, defined)
		if err == nil {
			_, err = profile.Installed()
		}
		if err == nil && !slices.Contains(found.Agents, profile.Name) {
			found.Agents = append(found.Agents, profile.Name)
		}
	}
	_, err = exec.LookPath(p.Program)
	found.HasProgram = err == nil
	_, err = exec.LookPath("git-lfs")
	found.HasLFS = err == nil
	if p.Sandbox {
		found.NoSandbox = link.FailureOf(sandbox.Try(ctx))
	}
	var disk syscall.Statfs_t
	err = syscall.Statfs(dir, &disk)
	found.FreeBytes, found.Now = disk.Bavail*uint64(disk.Bsize), time.Now()
	return found, err
}
