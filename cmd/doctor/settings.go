package doctor

import (
	"cmp"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/screen"
	"github.com/wavedeck/wavedeck/worktree"
)

func loadSettings(repo *worktree.Repo) (settings.Settings, error) {
	if repo == nil || repo.Main == "" {
		return settings.Load("")
	}
	if home, err := ledger.Home(); err == nil {
		if l, err := ledger.Open(home, repo.Common, repo.Main); err == nil {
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

func (f *findings) checkAgents(s settings.Settings) {
	var absent []string
	names := agents.Names(s.Agents)
	for _, name := range names {
		path, err := findAgent(name, s)
		if err == nil {
			f.ok("agent", name+" at "+path)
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

func findAgent(name string, s settings.Settings) (path string, err error) {
	profile, err := agents.Lookup(name, s.Agents)
	if err != nil {
		return "", err
	}
	return profile.Installed()
}
