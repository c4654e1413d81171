// Package gitlab is GitLab as a forge.Forge and a forge.Tracker. A merge request is a forge.Pull.
//
// Every call runs the user's own glab, with their login. The package stores no token. Nothing that it posts is a quick
// action, and it returns no internal note, and no text of an issue that fewer people may read than a merge request.
package gitlab

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
)

var glab = rest.Tool{Name: "glab", Site: "GitLab", Home: "https://gitlab.com/gitlab-org/cli"}

// Exec runs glab with some input. It returns the standard output, also when glab fails.
type Exec = func(ctx context.Context, stdin []byte, args ...string) ([]byte, error)

// A Client asks about one project. Its methods may be called from several goroutines.
type Client struct {
	rest.Memory
	host, path string // as the remote has them
	exec       Exec
	project    projectDoc // as it was at first
	self       string     // glab's login

	forks   sync.Map // a projectDoc by ID
	members rest.Logins[member]
	quiet   atomic.Pointer[map[int]relations]
}

// Open returns the project with a path, such as group/subgroup/name, once it has checked that the login can see it.
func Open(ctx context.Context, host, path string) (*Client, error) {
	return OpenWith(ctx, host, path, func(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
		return run(ctx, host, stdin, args...)
	})
}

// OpenWith is Open with a stand-in for glab.
func OpenWith(ctx context.Context, host, path string, exec Exec) (*Client, error) {
	c := &Client{host: host, path: path, exec: exec}
	self, err := rest.Get[user](ctx, c, "user")
	if err != nil {
		return nil, err
	}
	c.self = self.Username
	c.project, err = rest.Get[projectDoc](ctx, c, "projects/"+escape(path))
	if errors.Is(err, forge.ErrNotFound) {
		return nil, apperr.Errorf("%s has no project %s that %s can see", host, text.QuoteShort(path), text.QuoteShort(c.self)).
			WithKind(apperr.Machine).WithHint(`"glab auth status" shows the login`)
	} else if err != nil {
		return nil, err
	}
	return c, nil
}

// Ping has nothing to add to what Open has checked.
func (c *Client) Ping(context.Context) error { return nil }

// Status says whether glab is installed, and in which version.
func Status(ctx context.Context) (string, error) { return glab.Status(run(ctx, "", nil, "--version")) }

// run runs glab outside any checkout, where it could find another host, or settings that a worker wrote.
func run(ctx context.Context, host string, stdin []byte, args ...string) ([]byte, error) {
	return glab.Run(ctx, "/", environment(host), stdin, args, func(_ int, stderr string) error {
		if strings.Contains(stderr, "Unauthenticated") || strings.Contains(stderr, "invalid_grant") {
			return glab.LoggedOut()
		}
		return nil
	})
}

// environment names the host, because --hostname takes no port. glab sends a token in a variable to any host, so one that
// the user has set for another is taken away.
func environment(host string) []string {
	env := []string{"GLAB_CHECK_UPDATE=false", "GLAB_SEND_TELEMETRY=false", "GLAB_NO_PROMPT=true", "GLAB_DEBUG_HTTP=false", "NO_COLOR=1"}
	users := cmp.Or(os.Getenv("GITLAB_HOST"), os.Getenv("GITLAB_URI"), os.Getenv("GL_HOST"))
	switch usersHost, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(users, "https://"), "http://"), "/"); {
	case strings.EqualFold(usersHost, host):
		return env
	case users != "":
		env = append(env, "GITLAB_TOKEN=", "GITLAB_ACCESS_TOKEN=", "OAUTH_TOKEN=", "GITLAB_API_HOST=")
	}
	return append(env, "GITLAB_HOST="+host)
}

// API names the project by its ID, which outlasts a move.
func (c *Client) API() rest.API {
	return rest.API{Tool: glab, Host: c.host, Root: projectPath(c.project.ID), Exec: c.exec, Memory: &c.Memory}
}

// escape makes one part of a path. It leaves no colon, since glab would fill in a word such as ":id".
func escape(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }
