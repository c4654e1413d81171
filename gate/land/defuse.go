package land

// A forge acts on some phrases in a commit's message with the rights of whoever pushed it. These functions reword such
// phrases in what a worker or an issue's author wrote, and change as little as they can.

import (
	"path"
	"regexp"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// An ownersText is what the user wrote for a worker. What it says may be repeated in a commit.
type ownersText string

func ownersTextOf(w *ledger.Worker) ownersText {
	if url := issueOf(w); url != "" {
		return ownersText("#" + path.Base(url) + " " + url)
	}
	if w.Spec.Parent != nil {
		return "" // another worker wrote the brief
	}
	return ownersText(w.Spec.Title + "\n" + w.Goal())
}

// issueOf returns the address of the issue that the worker was given, or "".
func issueOf(w *ledger.Worker) string {
	if w.Spec.IsFromIssue() && w.Spec.IssueURL == "" {
		return w.Spec.Source
	}
	return w.Spec.IssueURL
}

func (t ownersText) defuse(s string) string { return forge.Defuse(s, string(t)) }

// asProse is for text that has no business with the forge at all, such as a report's note. It forms no trailer either.
func asProse(s string) string { return withoutTrailers(ownersText("").defuse(s)) }

func withoutTrailers(s string) string {
	trailer := regexp.MustCompile(`(?m)^([ \t]*[A-Za-z0-9][\w-]*)[ \t]*:(?:[ \t]+|$|([^:/\d\n]))`)
	return trailer.ReplaceAllString(s, "$1 - $2")
}

// withoutEndorsements rewords the trailers that speak for someone else, or to the forge. A worker's own commit keeps its
// others, such as Co-authored-by and Signed-off-by.
func withoutEndorsements(message string) string {
	endorsement := regexp.MustCompile(`(?im)^((?:reviewed|approved|acked|tested)-by|skip-checks|on-behalf-of)[ \t]*:[ \t]*`)
	return endorsement.ReplaceAllString(message, "$1 - ")
}

// asTitle keeps a title from being a trailer once a forge has put it in a body. "fix: crash" stays.
func asTitle(title string) string {
	return regexp.MustCompile(`(?i)^([\w-]+-by)[ \t]*:[ \t]*`).ReplaceAllString(title, "$1 - ")
}
