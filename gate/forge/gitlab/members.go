package gitlab

import (
	"context"
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/gate/forge/rest"
)

type user struct{ Username string }

type member struct{ mayPush, isBot bool }

func (c *Client) memberNamed(ctx context.Context, login string) (member, error) {
	return c.members.Of(ctx, login, c.askMember)
}

func (c *Client) askMember(ctx context.Context, login string) (member, error) {
	const developer = 30
	found, err := rest.Get[[]struct{ ID int64 }](ctx, c, "users?username="+escape(login))
	if err != nil || len(found) == 0 {
		return member{}, err
	}
	account, err := rest.Get[struct{ Bot bool }](ctx, c, fmt.Sprint("users/", found[0].ID))
	if rest.UnlessRefused(err) != nil {
		return member{}, err
	}
	role, err := rest.Get[struct { // "all" adds those of the groups above the project
		State string
		Level int `json:"access_level"`
	}](ctx, c, fmt.Sprint("/members/all/", found[0].ID))
	return member{role.Level >= developer && role.State == "active", account.Bot}, rest.UnlessRefused(err)
}

// CanWrite reports whether a user is a Developer or more. Another bot than wavedeck's own does not count, because it passes
// on the words of anyone.
func (c *Client) CanWrite(ctx context.Context, login string) (bool, error) {
	m, err := c.memberNamed(ctx, login)
	return m.mayPush && (!m.isBot || strings.EqualFold(login, c.self)), err
}

func (c *Client) IsSelf(_ context.Context, login string) (bool, error) {
	return strings.EqualFold(login, c.self), nil
}

func (c *Client) MayComment(ctx context.Context) (bool, error) { return c.CanWrite(ctx, c.self) }
