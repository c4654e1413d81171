package forge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
)

// IssueID reads "7", "#7", or the web address of an issue of the repository.
func (a Address) IssueID(name string) (string, error) {
	match := regexp.MustCompile(`^(?:#?|https?://([^/]+/.+?)(?:/-)?/(?:issues|work_items)/)0*([1-9]\d{0,8})(?:/?[#?].*|/)?$`).FindStringSubmatch(name)
	switch here := a.Host + "/" + a.Path; {
	case match == nil:
		return "", fmt.Errorf("%s is neither an issue's number nor its URL", text.QuoteShort(name))
	case !strings.EqualFold(cmp.Or(match[1], here), here):
		return "", apperr.Errorf("%s is not an issue of %s", text.QuoteShort(name), here).WithHint("run this in that repository's checkout")
	}
	return match[2], nil
}

var closingPhrase = sync.OnceValue(func() *regexp.Regexp {
	const comment, code = `<!--(?s:.*?)-->`, "```(?s:.*?)```|`[^`\n]*`" // a template's example closes nothing
	return regexp.MustCompile(comment + `|` + code +
		`|(?i:\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:([\w.-]+/[\w.-]+)?#|gh-|https?://[^/\s]+/(\S+?)/issues/)(\d+)\b)`)
})

// SaysCloses reports whether a description closes an issue of the repository OWNER/NAME, by the words that GitHub and Gitea share.
func SaysCloses(description, repository, id string) bool {
	return strings.Contains(description, id) && slices.ContainsFunc(closingPhrase().FindAllStringSubmatch(description, -1), func(m []string) bool {
		return m[3] == id && strings.EqualFold(cmp.Or(m[1], m[2], repository), repository)
	})
}
