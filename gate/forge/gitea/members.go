package gitea

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "code.gitea.io/sdk/gitea"
)

// standingLife is how long it is remembered who may write.
const standingLife = 10 * time.Minute

// A standing is what is known of a user's right to push.
type standing int

const (
	outsider standing = iota
	member            // of a team that has the repository; Gitea does not tell this login whether that team may push
	writer
)

type members struct {
	mu        sync.Mutex
	self      string
	standings map[string]standing
	since     time.Time
}

// loginOf is empty for a deleted account, and for what was imported from another site under the importer's name.
func loginOf(user *sdk.User, originalAuthor string) string {
	const ghost = -1
	if user == nil || user.ID == ghost || originalAuthor != "" {
		return ""
	}
	return user.UserName
}

func (c *Client) IsSelf(ctx context.Context, login string) (bool, error) {
	c.members.mu.Lock()
	defer c.members.mu.Unlock()
	if c.members.self == "" {
		self, err := result(c.api(ctx).GetMyUserInfo())
		if err != nil {
			return false, err
		}
		c.members.self = self.UserName
	}
	return strings.EqualFold(login, c.members.self), nil
}

func (c *Client) MayComment(ctx context.Context) (bool, error) {
	repo, err := c.repository(ctx)
	return err == nil && repo.Permissions != nil && repo.Permissions.Push, err
}

// CanWrite takes a member for an outsider, whose words wait for approval.
func (c *Client) CanWrite(ctx context.Context, login string) (bool, error) {
	s, err := c.standingOf(ctx, login)
	return s == writer, err
}

func (c *Client) standingOf(ctx context.Context, login string) (standing, error) {
	m := &c.members
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.since) > standingLife {
		m.standings, m.since = map[string]standing{"": outsider}, time.Now()
	}
	s, isKnown := m.standings[login]
	if isKnown {
		return s, nil
	}
	s, err := c.askStanding(ctx, login)
	if err == nil {
		m.standings[login] = s
	}
	return s, err
}

// askStanding falls back on the list of those who can be assigned, since only an admin may ask for another's permission.
// That list has the writers, but also the members of any team that may read pull requests.
func (c *Client) askStanding(ctx context.Context, login string) (standing, error) {
	api := c.api(ctx)
	answer, err := result(api.CollaboratorPermission(c.owner, c.name, login))
	switch {
	case err == nil && answer != nil && mayPush(answer.Permission):
		return writer, nil
	case hasStatus(err, http.StatusNotFound):
		return outsider, nil
	case unlessRefused(err) != nil:
		return outsider, err
	}
	assignable, err := result(api.GetAssignees(c.owner, c.name))
	if !slices.ContainsFunc(assignable, func(user *sdk.User) bool { return strings.EqualFold(user.UserName, login) }) {
		return outsider, unlessRefused(err)
	}
	teams, err := result(api.GetRepoTeams(c.owner, c.name))
	if hasStatus(err, http.StatusMethodNotAllowed) { // a user owns the repository
		return writer, nil
	} else if err != nil {
		return member, unlessRefused(err)
	}
	pushes := func(team *sdk.Team) bool {
		return mayPush(team.Permission) || mayPush(sdk.AccessMode(team.UnitsMap["repo.code"]))
	}
	if !slices.ContainsFunc(teams, func(team *sdk.Team) bool { return !pushes(team) }) {
		return writer, nil
	}
	for _, team := range teams {
		if pushes(team) {
			if _, err := result(api.GetTeamMember(team.ID, login)); err == nil {
				return writer, nil
			} else if unlessRefused(err) != nil {
				return outsider, err
			}
		}
	}
	return member, nil
}

func mayPush(mode sdk.AccessMode) bool {
	return mode == sdk.AccessModeWrite || mode == sdk.AccessModeAdmin || mode == sdk.AccessModeOwner
}
