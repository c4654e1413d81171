package github

import (
	"context"
	"strings"
	"sync"

	"github.com/wavedeck/wavedeck/gate/forge/rest"
)

// A knownLogin is the login that gh uses, once that has been asked.
type knownLogin struct {
	mu      sync.Mutex
	isKnown bool
	name    string // empty for an app's token, which GitHub does not name
}

// IsSelf reports whether a login is the one that gh uses. With an app's token, that may be any bot's.
func (c *Client) IsSelf(ctx context.Context, login string) (bool, error) {
	c.login.mu.Lock()
	defer c.login.mu.Unlock()
	if !c.login.isKnown {
		self, err := rest.Get[user](ctx, c, "user")
		if rest.UnlessRefused(err) != nil {
			return false, err
		}
		c.login.name, c.login.isKnown = self.Login, true
	}
	if c.login.name == "" {
		return strings.HasSuffix(login, "[bot]"), nil
	}
	return strings.EqualFold(login, c.login.name), nil
}
