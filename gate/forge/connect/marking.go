package connect

import (
	"io"

	"github.com/wavedeck/wavedeck/gate/forge/github"
)

// Tools names the programs with which a worker can comment as the user.
var Tools = []string{"gh"}

// MarkComments changes a call of one of the Tools, so that the comments which it posts have wavedeck's mark.
func MarkComments(tool string, args []string, stdin io.Reader) ([]string, io.Reader) {
	if tool == "gh" {
		return github.MarkComments(args, stdin)
	}
	return args, stdin
}
