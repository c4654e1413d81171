package worktree

import (
	"cmp"
	"context"
	"os"
)

// A DiffStyle is how the user's git shows a diff at a terminal.
type DiffStyle struct {
	Pager   string // a shell command; "" for none
	Colours DiffColours
}

// DiffColours are escape sequences. They are empty if the user has turned colour off.
type DiffColours struct{ Header, Hunk, Removed, Added string }

// DiffStyle reads the user's settings. One that git cannot read counts as off.
func (r *Repo) DiffStyle(ctx context.Context) (style DiffStyle) {
	ask := func(args ...string) string {
		answer, _ := r.git().line(ctx, args...)
		return answer
	}
	switch ask("config", "--type=bool", "pager.diff") {
	case "false":
	case "true":
		style.Pager = ask("var", "GIT_PAGER")
	default: // it is unset, or is a command
		style.Pager = cmp.Or(os.Getenv("GIT_PAGER"), ask("config", "pager.diff"), ask("var", "GIT_PAGER"))
	}
	if ask("config", "--get-colorbool", "color.diff", "true") == "true" {
		colour := func(slot, fallback string) string { return ask("config", "--get-color", "color.diff."+slot, fallback) }
		style.Colours = DiffColours{colour("meta", "bold"), colour("frag", "cyan"), colour("old", "red"), colour("new", "green")}
	}
	return style
}
