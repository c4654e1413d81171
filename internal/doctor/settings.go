package doctor

import (
	"cmp"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/screen"
)

// checkSettings returns the settings of the user and of the checkout, which may be "".
func (f *findings) checkSettings(checkout string) settings.Settings {
	s, err := settings.Load(checkout)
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
