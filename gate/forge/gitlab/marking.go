package gitlab

import (
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/gate/forge/rest"
)

// MarkComments returns a call of glab that posts the same comments as the given one, with wavedeck's mark, and with no quick
// action. Any other call is returned as it is.
func MarkComments(args []string, stdin io.Reader) ([]string, io.Reader) {
	const (
		notePath     = `^\S*projects/\S+/(issues|merge_requests)/[^/]+/(notes|discussions|draft_notes)(/[^?]*)?(\?.*)?$`
		noteMutation = `\b(create|update)(Note|DiffNote|ImageDiffNote|Discussion)\s*\(`
	)
	c := &rest.Call{Args: slices.Clone(args), Stdin: stdin, Escape: withoutActions}
	path := slices.IndexFunc(args, regexp.MustCompile(notePath).MatchString)
	switch noun, verb := rest.CommandOf(args); {
	case noun == "api" && path >= 0:
		c.MarkQuery(path)
		c.MarkAPI()
	case noun == "api" && verb == "graphql" && regexp.MustCompile(noteMutation).MatchString(strings.Join(args, " ")):
		c.MarkAPI()
	case (noun == "issue" || noun == "mr" || noun == "incident") && (verb == "note" || verb == "comment"):
		c.Rewrite(c.MarkValue, "-m", "--message")
	}
	return c.Args, c.Stdin
}
