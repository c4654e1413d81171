package land

// A forge acts on some phrases in a commit's message with the rights of whoever pushed it. These functions reword such
// phrases in what a worker or an issue's author wrote, and change as little as they can.

import (
	"path"
	"regexp"
	"strings"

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

// says reports whether the text has a phrase, and not only a longer one, as "#12" is to "#1".
func (t ownersText) says(phrase string) bool {
	words := strings.Fields(regexp.QuoteMeta(phrase))
	return regexp.MustCompile(`(?i)(^|[^\w/])` + strings.Join(words, `\s+`) + `($|[^\w-])`).MatchString(string(t))
}

const (
	closingWord = `(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?|reopen(?:s|ed)?)`
	issueRef    = `(?:[\w./-]*[#!]\d+|gh-\d+|(?:https?://)?[\w.:-]+/\S*/(?:issues|pulls?|work_items|merge_requests)/\d+)`
)

// defuse rewords whatever would close an issue, mention a person or skip CI, unless the owner wrote the same. A line may
// also begin with "Fixes #12" if the owner named #12.
func (t ownersText) defuse(s string) string {
	closing := regexp.MustCompile(`(?im)(^|\b|_)(` + closingWord + `[\s:*_]+(?:issues?\s+)?)(` + issueRef + `)`)
	var b strings.Builder
	copied := 0
	for _, m := range closing.FindAllStringSubmatchIndex(s, -1) {
		phrase, ref := s[m[4]:m[1]], s[m[6]:m[7]]
		beginsLine := m[4] == 0 || s[m[4]-1] == '\n'
		if !t.says(phrase) && (!beginsLine || !t.says(ref)) {
			b.WriteString(s[copied:m[6]] + "(" + ref + ")")
			copied = m[7]
		}
	}
	s = b.String() + s[copied:]

	mention := regexp.MustCompile("(^|[^\\w/])(@[A-Za-z0-9][\\w-]*)(/[\\w./-]*\\w)?(`?)")
	s = mention.ReplaceAllStringFunc(s, func(found string) string {
		m := mention.FindStringSubmatch(found)
		before, name, rest, after := m[1], m[2], m[3], m[4]
		switch {
		case t.says(name + rest), rest != "" && before == "`" && after == "`":
			return found
		case rest != "" && before != "`" && after != "`": // a team, but more often a package
			return before + "`" + name + rest + "`"
		}
		return before + "@ " + name[1:] + rest + after
	})

	skipsCI := regexp.MustCompile(`(?i)\[((skip|no)[\s-](ci|actions)|(ci|actions)[\s-]skip)\]`)
	return skipsCI.ReplaceAllStringFunc(s, func(found string) string {
		if t.says(found) {
			return found
		}
		return "(" + found[1:len(found)-1] + ")"
	})
}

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
