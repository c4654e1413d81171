package briefs

import (
	"fmt"
	"testing"

	"github.com/wavedeck/wavedeck/internal/settings"
)

func TestAProjectAddsToTheUsersGuardsAndRemovesNone(t *testing.T) {
	const tight = "strict = true\ncritical = 'db'\n[defaults]\nprotect = 'a'\nreview = true\nsandbox = true\nattempts = 2\n" +
		"deadline = '1m'\nmax-tokens = 1000\nweight = 'needs-human'"
	const loose = "strict = false\ncritical = 'docs'\n[defaults]\nprotect = 'b'\nreview = false\nsandbox = false\nattempts = 9\n" +
		"deadline = '9m'\nmax-tokens = 9000\nweight = 'cheap-ok'"
	for _, c := range []struct{ user, project, want string }{
		{tight, loose, "true [db docs] [a b] true true 2 1m0s 1000 needs-human"},
		{loose, tight, "true [docs db] [b a] true true 2 1m0s 1000 needs-human"},
	} {
		var s settings.Settings
		for _, file := range [][2]string{{"config.toml", c.user}, {settings.FileName, c.project}} {
			if err := s.Merge(file[0], file[1]); err != nil {
				t.Fatal(err)
			}
		}
		isStrict := s.Strict
		s.Strict = false // it would add a review by itself
		b := Defaults(s)
		got := fmt.Sprintln(isStrict, s.Critical, b.Protect, b.Review, b.Sandbox, b.Attempts, b.Deadline, b.MaxTokens, b.Weight)
		if got != c.want+"\n" {
			t.Errorf("got %swant %s", got, c.want)
		}
	}
}
