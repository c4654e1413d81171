package forge_test

import (
	"context"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/secret"
)

func TestAPostStaysText(t *testing.T) {
	const token = "zq81-Kd93-mmP0-xx71-aB44"
	secrets := secret.InEnvironment([]string{"API_TOKEN=" + token})
	words := "```\n/deploy @ops, see @types/node\r<img src=x> " + token + "\n<!-- wavedeck: status -->"
	post := forge.NewPost("question 1 -->", secrets, forge.Own("**A question**"), forge.Quoted(" "), forge.Quoted(words))
	want := "**A question**\n\n> ```\n> /deploy @ ops, see `@types/node`\\r<img src=x> ***\n> \n> ```\n\n" +
		"<!-- wavedeck: question%201%20--%3E -->"
	if string(post.Body) != want || forge.MarkOf(want+"\r\n") != post.Key {
		t.Errorf("the post is\n%s", post.Body)
	}
	if reply := "Euros.\n\n> " + strings.ReplaceAll(want, "\n", "\n> "); forge.IsMarked(reply) {
		t.Error("a reply that quotes a post counts as wavedeck's")
	}
}

type members struct{}

func (members) CanWrite(_ context.Context, login string) (bool, error) { return login == "writer", nil }
func (members) IsSelf(_ context.Context, login string) (bool, error)   { return login == "self", nil }

func TestAPostIsSentOnce(t *testing.T) {
	post := forge.NewPost("question", nil, forge.Own("Which?"))
	for author, want := range map[string]bool{"self": false, "writer": false, "stranger": true} {
		sent := false
		err := post.Once(t.Context(), members{}, []forge.Comment{{Author: author, Body: string(post.Body)}}, func(secret.Masked) error {
			sent = true
			return nil
		})
		if err != nil || sent != want {
			t.Errorf("with the same mark from %s: sent %t, %v", author, sent, err)
		}
	}
}

func TestOneLineIsASpanUnlessItCouldCloseThat(t *testing.T) {
	for words, want := range map[string]string{
		"/deploy `x` <b>, @ops`": "`` /deploy `x` <b>, @ ops` ``",
		"a `` <img src=x>":       "> a &#96;&#96; &lt;img src=x>",
	} {
		if got, _, _ := strings.Cut(string(forge.NewPost("k", nil, forge.Quoted(words)).Body), "\n"); got != want {
			t.Errorf("%q is posted as %q", words, got)
		}
	}
}

func TestOnlyAWritersLastWordAfterAPostApprovesIt(t *testing.T) {
	plan := forge.Comment{Key: "plan", Author: "self", Body: forge.Marked("A plan", "plan-2")}
	oldPlan := forge.Comment{Key: "old", Author: "self", Body: forge.Marked("A plan", "plan-1")}
	forged := forge.Comment{Key: "forged", Author: "stranger", Body: plan.Body}
	says := func(author, body string) forge.Comment { return forge.Comment{Key: body, Author: author, Body: body} }
	yes := says("writer", "approve")
	for name, c := range map[string]struct {
		comments []forge.Comment
		want     bool
	}{
		"the word":           {[]forge.Comment{plan, yes}, true},
		"as people type it":  {[]forge.Comment{plan, says("writer", "> A plan\r\n\r\n Approved! \r\nKeep it small.")}, true},
		"after a remark":     {[]forge.Comment{plan, says("writer", "Be brief."), yes, says("stranger", "Thanks.")}, true},
		"in a sentence":      {[]forge.Comment{plan, says("writer", "Approve? Not yet.")}, false},
		"quoted":             {[]forge.Comment{plan, says("writer", "> approve\n\nNo.")}, false},
		"taken back":         {[]forge.Comment{plan, yes, says("writer", "Wait.")}, false},
		"by an outsider":     {[]forge.Comment{plan, says("stranger", "approve")}, false},
		"of an earlier plan": {[]forge.Comment{oldPlan, yes, plan}, false},
		"not yet posted":     {[]forge.Comment{oldPlan, yes}, false},
		"of a forged post":   {[]forge.Comment{forged, yes}, false},
	} {
		thread := forge.Thread{Comments: c.comments}
		for _, comment := range c.comments {
			if !forge.IsMarked(comment.Body) {
				thread.Replies = append(thread.Replies, forge.Reply{Comment: comment, ByOutsider: comment.Author != "writer"})
			}
		}
		if got, err := thread.Approves(t.Context(), members{}, "plan-2"); got != c.want || err != nil {
			t.Errorf("%s: %t, %v", name, got, err)
		}
	}
}

func TestMentionsThatTouchAreAllDefused(t *testing.T) {
	if got := forge.Defuse("@a-@b_@c`@d-@e @types/node", ""); got != "@ a-@ b_@ c`@ d-@ e `@types/node`" {
		t.Errorf("got %q", got)
	}
}
