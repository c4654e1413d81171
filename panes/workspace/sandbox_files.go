package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/agents"
)

// own holds the sandbox's home, temporary files and caches. A check shares none with the worker, which could otherwise
// plant a result there.
func (s *Workspace) own() sandbox.Own {
	if s.isCheck {
		return sandbox.Own(s.worker.SandboxPath("check"))
	}
	return sandbox.Own(s.worker.SandboxPath("worker"))
}

// mounts returns the files that a program in the workspace sees, and the variables that its tools need.
func (s *Workspace) mounts(ctx context.Context, rules settings.Sandbox, copies sandbox.Copies, program Program) (sandbox.Mounts, []string, error) {
	w, own := s.worker, s.own()
	hide := append(rules.Limits(w.Spec.SandboxLimits).Hide, w.Ledger.Home)
	unlessHidden := func(paths []string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
			return slices.ContainsFunc(hide, func(hidden string) bool { return sandbox.Within(path, hidden) })
		})
	}
	m, err := sandbox.Machine(own, hide...)
	errs := []error{err, os.MkdirAll(s.plan.Scratch, 0o700)}
	agents.HideFolders(m)
	m.Hide(ledger.DefaultHome())
	if !sandbox.Within(os.Getenv("HOME"), s.repo.Main) {
		m.Hide(s.repo.Main) // it is there, so that a path into it is known for what it is
	}
	m.Program(program.Argv[0])
	m.Reveal(besideUserSettings()...)
	m.Reveal(s.AlsoRead...)
	for _, path := range unlessHidden(rules.Write) {
		_ = os.MkdirAll(path, 0o700) // it may be a file
		m.Write(path)
	}
	vars, err := copies.Caches(ctx, m, own, w.Ledger.SandboxMemo()+"-with-layers")
	vars = append(vars, copies.TrustEveryFolder(m)...)
	errs = append(errs, err, s.repo.CopyUserConfig(ctx, m, copies), copies.Mount(m, own))
	m.Reveal(rules.Read...)
	if !s.isCheck {
		errs = append(errs, agents.MountFolders(m, w.Spec.Agent, w.AgentFolders()))
	}
	m.HideWhole(hide...)
	m.Read(filepath.Dir(w.Ledger.BinPath()))
	m.Write(s.plan.Scratch, own.Tmp()) // Codex's own sandbox looks for /tmp at its real path too
	if !s.isCheck {
		m.Write(w.ReportsDir(), w.AgentFiles())
		m.Read(filepath.Dir(w.SandboxBriefFile()))
	}
	errs = append(errs, s.repo.MountCheckout(m, s.plan.Dir))
	env, _ := sandbox.CleanEnv(os.Environ(), rules.Env)
	return m, vars, errors.Join(append(errs, own.Complete(m, env))...)
}

// Obstacle takes a command that has failed, and its output. If they name something that a sandbox kept from the
// command, it says so, with the setting that would allow it. Otherwise it returns "".
func (s *Workspace) Obstacle(ctx context.Context, command, output string) string {
	return ConfinementOf(s.worker).obstacle(ctx, s, command, output)
}

func (bubblewrap) obstacle(ctx context.Context, s *Workspace, command, output string) string {
	policy, _, err := s.policy(ctx, Program{Argv: []string{"sh"}})
	if err != nil {
		return ""
	}
	return text.Escape(policy.Obstacle(command, output, os.Environ()))
}

// besideUserSettings lists the scripts and the like that the user keeps with wavedeck's settings.
func besideUserSettings() (paths []string) {
	folder := filepath.Dir(settings.UserFile())
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); path != settings.UserFile() && entry.Name()[0] != '.' {
			paths = append(paths, path)
		}
	}
	return paths
}
