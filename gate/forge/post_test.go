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
	want := "**A question**\n\n    ```\n    /deploy @ ops, see @types/node\\r<img src=x> ***\n    <!-- wavedeck: status -->\n\n" +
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
