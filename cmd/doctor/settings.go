package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/briefs/scaffold"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/pool"
	"github.com/wavedeck/wavedeck/panes/screen"
	"github.com/wavedeck/wavedeck/worktree"
)

func loadSettings(repo *worktree.Repo) (settings.Settings, error) {
	if repo == nil || repo.Main == "" {
		return settings.Load("")
	}
	if home, err := ledger.Home(); err == nil {
		if l, err := ledgerOf(home, repo); err == nil {
			return settings.Of(l)
		}
	}
	return settings.Load(repo.Main) // another finding says what is wrong with the state folder
}

// checkSettings returns the settings of the user and of the repository, which may be nil.
func (f *findings) checkSettings(repo *worktree.Repo) settings.Settings {
	s, err := loadSettings(repo)
	if err == nil {
		err = briefs.CheckSettings(s)
	}
	if err == nil && s.DetachKey != "" {
		_, err = screen.ParseDetachKey(s.DetachKey)
	}
	if err != nil {
		f.addError("settings", problem, err, "correct or remove that line")
		return s
	}
	if len(s.Pending) > 0 {
		f.add("settings", warning, settings.FileName+" has settings that are not approved", `run "wavedeck trust"`)
		return s
	}
	f.ok("settings", cmp.Or(strings.Join(s.Files, ", "), "none, and none is needed"))
	return s
}

// checkDeps looks for an install that could run once, and runs for each worker and each check.
func (f *findings) checkDeps(s settings.Settings, repo *worktree.Repo) {
	if repo == nil || repo.Main == "" || len(s.Deps.Commands) > 0 {
		return
	}
	for _, command := range s.Setup {
		if install := scaffold.ReusableInstall(repo.Main, command); install != "" {
			f.add("deps", warning, fmt.Sprintf("setup runs %q again for each worker and each check", install),
				fmt.Sprintf("take it out of setup, and write deps = %q, whose result is reused", install))
			return
		}
	}
}

func (f *findings) checkPool(home string, repo *worktree.Repo) {
	if repo == nil {
		return
	}
	l, err := ledgerOf(home, repo)
	if err != nil {
		return
	}
	if size := pool.Size(l); size > 0 {
		f.ok("pool", fmt.Sprintf(`%d MiB of checkouts and dependencies are kept for reuse; "wavedeck prune --pool --apply" deletes them`, (size+1<<20-1)>>20))
	}
}

func (f *findings) checkAgents(ctx context.Context, s settings.Settings) {
	var absent []string
	names := agents.Names(s.Agents)
	found, errs := make([]Finding, len(names)), make([]error, len(names))
	var asking sync.WaitGroup // an agent can take seconds to give its version
	for i, name := range names {
		asking.Go(func() { found[i], errs[i] = findAgent(ctx, name, s) })
	}
	asking.Wait()
	for i, name := range names {
		err := errs[i]
		if err == nil {
			*f = append(*f, found[i])
			continue
		}
		absent = append(absent, name)
		if _, definedByUser := s.Agents[name]; definedByUser {
			f.addError("agent", warning, err, "install it, or correct [agents."+name+"]")
		}
	}
	switch {
	case len(absent) == len(names):
		f.add("agent", warning, "none on PATH of "+strings.Join(absent, ", "),
			"install one, or define [agents.NAME]; plain commands and the demo need none")
	case len(absent) > 0:
		f.ok("agent", "not on PATH: "+strings.Join(absent, ", "))
	}
}

func findAgent(ctx context.Context, name string, s settings.Settings) (Finding, error) {
	profile, err := agents.Lookup(name, s.Agents)
	if err != nil {
		return Finding{}, err
	}
	path, err := profile.Installed()
	if err != nil {
		return Finding{}, err
	}
	found := Finding{Name: "agent", Level: fine, Detail: name + " at " + path}
	if version := profile.NewerVersion(ctx); version != "" {
		found.Level = warning
		found.Detail += " is version " + version + ", and the last one tested is " + profile.Tested
		found.Mend = "if its workers stall, upgrade wavedeck, or install " + name + " " + profile.Tested
	}
	return found, nil
}
