package connect

import (
	"testing"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/settings"
)

func TestSiteOf(t *testing.T) {
	gitea := settings.Forge{Kind: settings.Gitea, TokenEnv: "T"}
	forges := map[string]settings.Forge{
		"tea.example:3000": gitea, "ssh.example:2222": gitea, "127.0.0.1:3000": gitea, "lab.example": {Kind: settings.GitLab},
	}
	for _, c := range []struct{ origin, upstream, want string }{
		{"https://me:p@ss@Tea.example:3000/sub/o/r.git/", "", "gitea https://tea.example:3000/sub/o/r"},
		{"http://tea.example:3000/o/r", "", "gitea http://tea.example:3000/o/r"},
		{"https://tea.example:4000/o/r", "", "guess https://tea.example:4000/o/r"},
		{"https://tea.example:3000@other.example/o/r", "", "guess https://other.example/o/r"},
		{"git@tea.example:o/r.git", "", "gitea https://tea.example:3000/o/r"},
		{"ssh://git@tea.example:22/o/r.git", "", "gitea https://tea.example:3000/o/r"},
		{"ssh://git@ssh.example:2222/o/r.git", "", "gitea https://ssh.example/o/r"},
		{"ssh://git@127.0.0.1:22/o/r.git", "", "gitea http://127.0.0.1:3000/o/r"},
		{"git@lab.example:g/sub/r.git", "", "gitlab https://lab.example/g/sub/r"},
		{"git@gitlab.com:me/r.git", "https://gitlab.com/g/r", "gitlab https://gitlab.com/g/r"},
		{"https://tea.example:3000/me/r", "https://github.com/o/r", "gitea https://tea.example:3000/me/r"},
		{"/srv/r.git", "https://github.com/o/r", "github https://github.com/o/r"},
		{"/srv/r.git", "", "github :///"},
	} {
		remotes := map[string]forge.Address{}
		for name, url := range map[string]string{"origin": c.origin, "upstream": c.upstream} {
			if address, ok := forge.ParseAddress(url); ok {
				remotes[name] = address
			}
		}
		s := siteOf(remotes, forges)
		if s.isGuess {
			s.Kind = "guess"
		}
		if got := string(s.Kind) + " " + s.String(); got != c.want {
			t.Errorf("origin %s, upstream %s: got %s, want %s", c.origin, c.upstream, got, c.want)
		}
	}
}
