// Package connect chooses a repository's forge and tracker. It is the only package that names them.
package connect

import (
	"context"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/gitea"
	"github.com/wavedeck/wavedeck/gate/forge/github"
	"github.com/wavedeck/wavedeck/gate/forge/gitlab"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/secret"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/worktree"
)

// A client is both the forge and the tracker of a repository.
type client interface {
	forge.Forge
	forge.Tracker
	// Ping checks that the login works and can see the repository.
	Ping(ctx context.Context) error
}

// A kind is how to reach the forges that run one kind of software.
type kind struct {
	open func(ctx context.Context, checkout string, s site) (client, error)
	// status names what open needs, and says how that stands. It asks no server.
	status func(ctx context.Context, s site) (name, status string, err error)
}

var kinds = map[settings.ForgeKind]kind{
	settings.Gitea: {
		open: func(_ context.Context, _ string, s site) (client, error) {
			return gitea.Open(s.Address, s.TokenEnv, secret.Withheld(s.TokenEnv))
		},
		status: func(_ context.Context, s site) (string, string, error) {
			_, err := gitea.Open(s.Address, s.TokenEnv, secret.Withheld(s.TokenEnv))
			return "gitea", s.String() + ", with the token in $" + s.TokenEnv, err
		},
	},
	settings.GitHub: {
		open: func(ctx context.Context, checkout string, _ site) (client, error) { return github.Open(ctx, checkout) },
		status: func(ctx context.Context, _ site) (string, string, error) {
			status, err := github.Status(ctx)
			return "gh", status, err
		},
	},
	settings.GitLab: {
		open: func(ctx context.Context, _ string, s site) (client, error) { return gitlab.Open(ctx, s.Host, s.Path) },
		status: func(ctx context.Context, _ site) (string, string, error) {
			status, err := gitlab.Status(ctx)
			return "glab", status, err
		},
	},
}

// Open returns the project of a checkout, once it has checked that the login works.
func Open(ctx context.Context, repo *worktree.Repo, checkout string, forges map[string]settings.Forge) (*forge.Project, error) {
	s := siteOf(remotesOf(ctx, repo), forges)
	c, err := kinds[s.Kind].open(ctx, checkout, s)
	if s.isGuess && apperr.KindOf(err) == apperr.Machine {
		return nil, apperr.Errorf("your settings do not name the forge %s, and %s", s.Host, err.Error()).WithKind(apperr.Machine).WithHint(
			"for GitHub, run \"gh auth login\"; otherwise add these lines to %s:\n\n[forges.%q]\nkind = \"gitea\"            # or \"gitlab\"\n"+
				"token-env = \"GITEA_TOKEN\" # only for Gitea and Forgejo: the variable that has your token", settings.UserFile(), s.Host)
	} else if err != nil {
		return nil, err
	}
	return &forge.Project{Forge: c, Tracker: c}, c.Ping(ctx)
}

// Tool names what Open needs, and says how that stands. It asks no server. repo may be nil.
func Tool(ctx context.Context, repo *worktree.Repo, forges map[string]settings.Forge) (name, status string, err error) {
	s := siteOf(remotesOf(ctx, repo), forges)
	return kinds[s.Kind].status(ctx, s)
}
