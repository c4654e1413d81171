package connect

import (
	"io"

	"github.com/wavedeck/wavedeck/gate/forge/gitea"
	"github.com/wavedeck/wavedeck/gate/forge/github"
	"github.com/wavedeck/wavedeck/gate/forge/gitlab"
)

// Tools names the programs with which a worker can comment as the user.
var Tools = []string{"gh", "glab", "tea"}

// MarkComments changes a call of one of the Tools, so that the comments which it posts have wavedeck's mark.
func MarkComments(tool string, args []string, stdin io.Reader) ([]string, io.Reader) {
	switch tool {
	case "gh":
		return github.MarkComments(args, stdin)
	case "glab":
		return gitlab.MarkComments(args, stdin)
	case "tea":
		return gitea.MarkComments(args, stdin)
	}
	return args, stdin
}
