package github

import (
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/gate/forge/rest"
)

// MarkComments returns a call of gh that posts the same comments as the given one, with wavedeck's mark. Any other call
// is returned as it is. So is a file that cannot be read, for gh to explain.
func MarkComments(args []string, stdin io.Reader) ([]string, io.Reader) {
	c := &rest.Call{Args: slices.Clone(args), Stdin: stdin}
	switch noun, verb := rest.CommandOf(args); {
	case noun == "api" && slices.ContainsFunc(args, regexp.MustCompile(commentPath).MatchString):
		c.MarkAPI()
	case noun == "api" && verb == "graphql" && regexp.MustCompile(commentMutation).MatchString(strings.Join(args, " ")):
		c.MarkAPI()
	case noun != "issue" && noun != "pr":
	case verb == "comment" || verb == "review":
		c.Rewrite(c.MarkValue, "-b", "--body")
		c.Rewrite(c.MarkFile, "-F", "--body-file")
	case verb == "close" || verb == "reopen":
		c.Rewrite(c.MarkValue, "-c", "--comment")
	}
	return c.Args, c.Stdin
}

const (
	commentPath     = `^\S*repos/\S+/(issues|pulls)/(\S+/)?(comments|reviews)(/\d+)?(/replies|/events)?/?(\?\S*)?$`
	commentMutation = `\b(add|update|submit)(Comment|IssueComment|PullRequestReview\w*)\s*\(`
)
