package briefs

import (
	"strings"
	"testing"
)

func TestWhichArgumentsAreGoals(t *testing.T) {
	inFolder(t, "README.md", "x", "my task", "x", "test briefs/a.md", "x")
	for arg, want := range map[string]bool{
		"Fix the typo on the login page": true, "Fix the typo in README.md": true, "Fix it.": true, "Speed up src/cart.go": true,
		"Update README.md": true, "Do this\nand new.md": true, "Upgrade to 1.2": true, strings.Repeat("word ", 9999): true,
		"fix": false, "-": false, " ": false, "my task": false, "my missing brief.md": false, "My Brief.TXT": false,
		"./my briefs": false, "/tmp/my briefs": false, "my briefs/": false, "my brief.yaml": false,
		"Fix src/a.go": true, "Write docs/new.md": true, "Fix a.go": true, "Please write the steps in docs/new.md": true,
		"my briefs/a.md": false, "test briefs/b.md": false, "fix login.md": false,
	} {
		if got := isGoal(arg); got != want {
			t.Errorf("%.40q: got %v", arg, got)
		}
	}
}

func TestADefaultNameSkipsFiller(t *testing.T) {
	for goal, want := range map[string]string{
		"Please can you fix the login page": "fix-the-login-page", "Hey, I’d like you to add tax": "add-tax",
		"Help text is wrong": "help-text-is-wrong", "Just-in-time loading": "just-in-time-loading", "Please": "please",
	} {
		if got := nameFromWords(&Brief{Goal: goal}); got != want {
			t.Errorf("%q: got %q", goal, got)
		}
	}
}
