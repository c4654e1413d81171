package github_test

import (
	"io"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/gate/forge/github"
)

func TestAWorkersCommentsAreMarked(t *testing.T) {
	const mark = "\n\n<!-- wavedeck: worker -->"
	for _, c := range []struct{ call, stdin, want, wantStdin string }{
		{call: "pr comment 7 --body hi", want: "pr comment 7 --body hi+"},
		{call: "-R o/r issue comment 7 -bhi", want: "-R o/r issue comment 7 -b hi+"},
		{call: "pr review -c --body=hi", want: "pr review -c --body hi+"},
		{call: "pr comment --body-file -", stdin: "hi", want: "pr comment --body hi+"},
		{call: "issue close 7 -c hi", want: "issue close 7 -c hi+"},
		{call: "pr comment -b 'hi" + mark + "'", want: "pr comment -b hi+"},
		{call: "api repos/o/r/issues/7/comments -f body=hi", want: "api repos/o/r/issues/7/comments --raw-field body=hi+"},
		{call: "api repos/{owner}/{repo}/pulls/7/comments/9/replies -F body=@-", stdin: "hi",
			want: "api repos/{owner}/{repo}/pulls/7/comments/9/replies --raw-field body=hi+"},
		{call: "api /repos/o/r/pulls/7/reviews --input -", stdin: `{"comments":[{"body":"hi","line":3}]}`,
			wantStdin: `{"comments":[{"body":"hi\n\n\u003c!-- wavedeck: worker --\u003e","line":3}]}`},
		{call: `api graphql -f 'query=mutation{addComment(input:{body:"hi"})}'`,
			want: `api graphql -f query=mutation{addComment(input:{body:"hi\n\n<!-- wavedeck: worker -->"})}`},
		{call: "pr create --body hi"},
		{call: "pr comment --body-file missing"},
		{call: "api repos/o/r/pulls/7 -X PATCH -f body=hi"},
		{call: "api repos/o/r/issues --input -", stdin: `{"body":"hi"}`, wantStdin: `{"body":"hi"}`},
	} {
		args, err := shellquote.Split(c.call)
		if err != nil {
			t.Fatal(err)
		}
		args, stdin := github.MarkComments(args, strings.NewReader(c.stdin))
		left, _ := io.ReadAll(stdin)
		if c.want == "" {
			c.want = c.call
		}
		if got := strings.ReplaceAll(strings.Join(args, " "), mark, "+"); got != c.want || string(left) != c.wantStdin {
			t.Errorf("gh %s became gh %s with the input %q", c.call, got, left)
		}
	}
}
