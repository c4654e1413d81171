package github

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
)

// A Repository names a repository on GitHub or on a GitHub Enterprise server.
type Repository struct{ Host, Owner, Name string }

// FullName is OWNER/NAME.
func (r Repository) FullName() string { return r.Owner + "/" + r.Name }

// sameName compares the owners and the names. The hosts may differ, because ssh lets a remote use an alias.
func (r Repository) sameName(other Repository) bool {
	return strings.EqualFold(r.FullName(), other.FullName())
}

// ParseRemote reads a repository's web address, or the URL of a git remote.
func ParseRemote(address string) (Repository, bool) {
	a, ok := forge.ParseAddress(address)
	owner, name, _ := strings.Cut(a.Path, "/")
	if !ok || strings.Contains(name, "/") {
		return Repository{}, false
	}
	return Repository{Host: a.Host, Owner: owner, Name: name}, true
}

func (c *Client) IsAt(remoteURL string) bool {
	there, ok := ParseRemote(remoteURL)
	return ok && there.sameName(c.Repository)
}

// Ping checks that the login works and can see the repository.
func (c *Client) Ping(ctx context.Context) error {
	_, err := rest.Request(ctx, c, http.MethodGet, "", nil)
	return err
}

// A user is the author of an issue or a comment. The login is empty if the account was deleted.
type user struct {
	Login string `json:"login"`
}

type permission struct {
	canWrite bool
	isHidden bool // GitHub does not tell this caller
}

// CanWrite reports whether a user may push to the repository. GitHub tells that only to a caller who may push too. For
// any other caller, only the repository's owner counts.
func (c *Client) CanWrite(ctx context.Context, login string) (bool, error) {
	p, err := c.permissionOf(ctx, login)
	return p.canWrite, err
}

func (c *Client) permissionOf(ctx context.Context, login string) (permission, error) {
	return c.writers.Of(ctx, login, func(ctx context.Context, login string) (permission, error) {
		if strings.EqualFold(login, c.Owner) {
			return permission{canWrite: true}, nil
		}
		doc, err := rest.Get[struct{ Permission string }](ctx, c, "/collaborators/"+url.PathEscape(login)+"/permission")
		return permission{doc.Permission == "admin" || doc.Permission == "write", rest.HasStatus(err, http.StatusForbidden)}, rest.UnlessRefused(err)
	})
}
