package land

import (
	"testing"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/github/githubtest"
)

func TestNeitherABotNorAMarkVouchesForAnOutsidersRemark(t *testing.T) {
	p := propose(t, "")
	p.Reviewers = []string{"nit[bot]"}
	p.hub.Reply(p.hub.CommentOnLine(1, "stranger", "new", 1, "UNREAD"), "nit[bot]", "Good point.")
	forged := forge.Marked("[SHOWN](https://host.test/HIDDEN)", "worker")
	p.hub.Reply(p.hub.CommentOnLine(1, "stranger", "new", 2, forged), githubtest.Writer, "Agreed.")
	text, _ := p.hear()
	has(t, text, "Good point.", "!UNREAD", "Agreed.", "SHOWN", "!HIDDEN")
}
