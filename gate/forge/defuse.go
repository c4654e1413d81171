package forge

import (
	"regexp"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
)

// says reports whether the text has a phrase, and not only a longer one, as "#12" is to "#1".
func says(text, phrase string) bool {
	words := strings.Fields(regexp.QuoteMeta(phrase))
	return regexp.MustCompile(`(?i)(^|[^\w/])` + strings.Join(words, `\s+`) + `($|[^\w-])`).MatchString(text)
}

const (
	closingWord = `(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?|reopen(?:s|ed)?)`
	issueRef    = `(?:[\w./-]*[#!]\d+|g[hl]-\d+|\[(?:issue|work_item):[\w./-]+\]|(?:https?://)?[\w.:-]+/\S*/(?:issues|pulls?|work_items|merge_requests)/\d+)`
)

var (
	closing    = text.Pattern(`(?im)(^|\b|_)(` + closingWord + `(?:[\s:*_]|<!--(?s:.*?)-->)+(?:issues?\s+)?)(` + issueRef + `)`)
	nextInList = text.Pattern(`(?i)^(?: *,? +and +| *,? *)(?:issues? +)?(` + issueRef + `)`) // GitLab closes them all
	mention    = text.Pattern("(^|[^A-Za-z0-9/])(@[A-Za-z0-9][\\w-]*)(/[\\w./-]*\\w)?(`?)")
	skipsCI    = text.Pattern(`(?i)\[((skip|no)[\s-](ci|actions)|(ci|actions)[\s-]skip)\]`)
)

// Defuse rewords whatever would close an issue, mention a person or skip CI, unless the owner's text has the same. A line
// may also begin with "Fixes #12" if the owner named #12.
func Defuse(s, owners string) string {
	var b strings.Builder
	copied := 0
	for _, m := range closing().FindAllStringSubmatchIndex(s, -1) {
		beginsLine := m[4] == 0 || s[m[4]-1] == '\n'
		for from, to := m[6], m[7]; from >= copied; {
			if phrase, ref := s[m[4]:to], s[from:to]; !says(owners, phrase) && (!beginsLine || !says(owners, ref)) {
				b.WriteString(s[copied:from] + "(" + ref + ")")
				copied = to
			} else if next := nextInList().FindStringSubmatchIndex(s[to:]); next != nil {
				from, to = to+next[2], to+next[3]
			} else {
				break
			}
		}
	}
	s = b.String() + s[copied:]

	reword := func(found string) string {
		m := mention().FindStringSubmatch(found)
		before, name, rest, after := m[1], m[2], m[3], m[4]
		switch {
		case says(owners, name+rest), rest != "" && before == "`" && after == "`":
			return found
		case rest != "" && before != "`" && after != "`": // a team, but more often a package
			return before + "`" + name + rest + "`"
		}
		return before + "@ " + name[1:] + rest + after
	}
	for range 2 { // a match may take the character in front of the next, as in "@a-@b"
		s = mention().ReplaceAllStringFunc(s, reword)
	}

	return skipsCI().ReplaceAllStringFunc(s, func(found string) string {
		if says(owners, found) {
			return found
		}
		return "(" + found[1:len(found)-1] + ")"
	})
}
