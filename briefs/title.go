package briefs

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/wavedeck/wavedeck/internal/text"
)

// maxTitle is the usual limit of a commit's title, in characters.
const maxTitle = 72

// Title says in one line what the brief is about. It is fit for a commit's title or a row of a table.
func (b Brief) Title() string {
	line := cmp.Or(b.StatedTitle, titleLine(b.Goal), b.Name)
	// The Clip saves escaping all of a very long line.
	line = text.Escape(text.Clip(line, 2*maxTitle))
	clipped := text.Clip(line, maxTitle)
	if clipped == line {
		return line
	}
	if end := strings.Index(clipped, ". "); end >= maxTitle/4 {
		return clipped[:end]
	}
	if end := strings.LastIndexByte(clipped, ' '); end >= maxTitle/2 {
		return clipped[:end] + "…"
	}
	return clipped
}

var (
	// markup matches comments, and tags such as <context> at either end of a line.
	markup = sync.OnceValue(func() *regexp.Regexp {
		const tag = `</?[A-Za-z][\w-]*(\s[^<>\n]*)?/?>`
		return regexp.MustCompile(`(?m)<!--(?s:.*?)-->|^[ \t]*(` + tag + `[ \t]*)+|(</[\w-]+>[ \t]*)+$`)
	})
	// notATitle matches a line that is only an id, a field such as "Status: open", or a heading that any task could have.
	notATitle = sync.OnceValue(func() *regexp.Regexp {
		const (
			id      = `[a-z]+[- ]#?[\d.]+|#?\d+`
			field   = `(task |issue |ticket )?id|status|priority|assignee|labels?|date|created|author|dependencies`
			heading = `description|summary|overview|context|background|goal|objective|task|problem|instructions`
		)
		return regexp.MustCompile(`(?i)^[-*_ ]*((` + field + `)[*_]*:.*|(ticket|issue|task)[*_]*:[*_ ]*\S+|(` +
			id + `|` + heading + `)[*_:]*)$`)
	})
	titleLabel = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^[*_]*title[*_]*:[*_]* +`) })
)

// titleLine returns the first line of a goal that says something about it, without a heading's marks.
func titleLine(goal string) string {
	const searched = 16 << 10
	goal = strings.ToValidUTF8(goal[:min(len(goal), searched)], "")
	if strings.Contains(goal, "<") {
		goal = markup().ReplaceAllString(goal, "")
	}
	for line := range strings.Lines(goal) {
		line = strings.TrimSpace(line)
		if rest := strings.TrimLeft(line, "#"); strings.HasPrefix(rest, " ") {
			line = strings.TrimSpace(rest)
		}
		isRuleOrFence := strings.Trim(line, "-=*_#`~ ") == "" || strings.HasPrefix(line, "```")
		if !isRuleOrFence && !notATitle().MatchString(line) {
			return titleLabel().ReplaceAllString(line, "")
		}
	}
	return ""
}

// isPrefix reports whether a title is only the start of one, as "[BUG]" and "bug:" are in an issue template.
func isPrefix(title string) bool {
	isTag := strings.HasPrefix(title, "[") && strings.Index(title, "]") == len(title)-1
	return isTag || strings.HasSuffix(title, ":")
}
