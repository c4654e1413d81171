package gitea

import (
	"context"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
)

// loginOf is empty for a deleted account, and for what was imported from another site under the importer's name.
func loginOf(user *sdk.User, originalAuthor string) string {
	const ghost = -1
	if user == nil || user.ID == ghost || originalAuthor != "" {
		return ""
	}
	return user.UserName
}

func (c *Client) IsSelf(ctx context.Context, login string) (bool, error) {
	return c.selves.Of(ctx, login, func(ctx context.Context, login string) (bool, error) {
		self, err := result(c.api(ctx).GetMyUserInfo())
		return err == nil && strings.EqualFold(login, self.UserName), err
	})
}

func (c *Client) MayComment(ctx context.Context) (bool, error) {
	repo, err := c.repository(ctx)
	return err == nil && repo.Permissions != nil && repo.Permissions.Push, err
}

// CanWrite is false for the member of a team that Gitea does not show to this login, unless every team may push.
func (c *Client) CanWrite(ctx context.Context, login string) (bool, error) {
	return c.writers.Of(ctx, login, c.askIfWriter)
}

// askIfWriter falls back on the list of those who can be assigned, since only an admin may ask for another's permission.
// That list has the writers, but also the members of any team that may read pull requests.
func (c *Client) askIfWriter(ctx context.Context, login string) (bool, error) {
	api := c.api(ctx)
	answer, err := result(api.CollaboratorPermission(c.owner, c.name, login))
	switch {
	case err == nil && answer != nil && mayPush(answer.Permission):
		return true, nil
	case rest.HasStatus(err, http.StatusNotFound):
		return false, nil
	case rest.UnlessRefused(err) != nil:
		return false, err
	}
	assignable, err := result(api.GetAssignees(c.owner, c.name))
	if !slices.ContainsFunc(assignable, func(user *sdk.User) bool { return strings.EqualFold(user.UserName, login) }) {
		return false, rest.UnlessRefused(err)
	}
	teams, err := result(api.GetRepoTeams(c.owner, c.name))
	if rest.HasStatus(err, http.StatusMethodNotAllowed) { // a user owns the repository
		return true, nil
	} else if err != nil {
		return false, rest.UnlessRefused(err)
	}
	pushes := func(team *sdk.Team) bool {
		return mayPush(team.Permission) || mayPush(sdk.AccessMode(team.UnitsMap["repo.code"]))
	}
	if !slices.ContainsFunc(teams, func(team *sdk.Team) bool { return !pushes(team) }) {
		return true, nil
	}
	for _, team := range teams {
		if pushes(team) {
			if _, err := result(api.GetTeamMember(team.ID, login)); err == nil {
				return true, nil
			} else if rest.UnlessRefused(err) != nil {
				return false, err
			}
		}
	}
	return false, nil
}

func mayPush(mode sdk.AccessMode) bool {
	return mode == sdk.AccessModeWrite || mode == sdk.AccessModeAdmin || mode == sdk.AccessModeOwner
}
