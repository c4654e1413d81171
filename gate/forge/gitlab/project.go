package gitlab

import (
	"context"
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
)

type projectDoc struct {
	ID            int64
	Visibility    string
	Path          string `json:"path_with_namespace"`
	WebURL        string `json:"web_url"`
	CloneURL      string `json:"http_url_to_repo"`
	SSHURL        string `json:"ssh_url_to_repo"`
	CIAccess      string `json:"builds_access_level"`
	NeedsPipeline bool   `json:"only_allow_merge_if_pipeline_succeeds"`
}

func projectPath(id int64) string { return fmt.Sprint("projects/", id) }

// pathOf returns the project's path in the URL of a git remote, or "".
func pathOf(remoteURL string) string {
	address, _ := forge.ParseAddress(remoteURL)
	return address.Path
}

func (c *Client) isNamed(path string) bool {
	return strings.EqualFold(path, c.path) || strings.EqualFold(path, c.project.Path)
}

// IsAt does not compare the hosts, because ssh lets a remote use an alias.
func (c *Client) IsAt(remoteURL string) bool { return c.isNamed(pathOf(remoteURL)) }

// projectAt returns this project, or the fork that a remote names.
func (c *Client) projectAt(ctx context.Context, remoteURL string) (projectDoc, error) {
	if path := pathOf(remoteURL); path != "" && !c.isNamed(path) {
		return rest.Get[projectDoc](ctx, c, "projects/"+escape(path))
	}
	return c.project, nil
}

// projectOf returns this project, or a fork. That is empty if it was deleted or is hidden.
func (c *Client) projectOf(ctx context.Context, id int64) (projectDoc, error) {
	if id == c.project.ID {
		return c.project, nil
	}
	stored, _ := c.forks.Load(id)
	if fork, isKnown := stored.(projectDoc); isKnown || id == 0 {
		return fork, nil
	}
	fork, err := rest.Get[projectDoc](ctx, c, projectPath(id))
	if err = rest.UnlessRefused(err); err == nil {
		c.forks.Store(id, fork)
	}
	return fork, err
}
