package briefs

import (
	"cmp"
	"encoding/json"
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
	titleLabel  = text.Pattern(`(?i)^[*_]*(title|tasks|change|proposal|feature specification|implementation plan)[*_]*:[*_]* +`)
	headingMark = text.Pattern(`^\s*#+( +|$)`)
	// numbering matches what numbers a section or a step: "1.", "2.1", "Phase 1:", "T001 [P]".
	numbering = text.Pattern(`(?i)^(\d+[.)]|\d+(\.\d+)+\.?|(phase|step) \d+[:.]|T\d{3}( \[\w+\])*) +`)
	// ofATemplate matches a heading, or a blank to fill in, that a template gives to every task.
	ofATemplate = text.Pattern(`(?i)^\PL*((describe the|steps to|to|expected|actual|current|additional|acceptance|implementation|user|` +
		`feature|bug|task|technical) )?(why|what|what changes|bug|report|request|reproduce|behaviou?r|criteria|context|plan|story|` +
		`tasks|list|tests|notes|details|setup|introduction|motivation|description|requirements|design|specification|proposal|` +
		`implementation|checklist|todo|status)( document)?\PL*$|^is your feature request related|^\[[^\]]*\]$`)
)

func withoutMarkup(goal string) string {
	if !strings.Contains(goal, "<") {
		return goal
	}
	return markup().ReplaceAllString(goal, "")
}

func isJSON(goal string) bool {
	return strings.IndexAny(strings.TrimSpace(goal), "{[") == 0 && json.Valid([]byte(goal))
}

// titleLine returns the first line of a goal that says something about it, without the marks of a heading or a list.
func titleLine(goal string) string {
	if isJSON(goal) {
		var task struct{ Title, Subject, Summary, Prompt string }
		_ = json.Unmarshal([]byte(goal), &task) // what has another shape has no title
		goal = cmp.Or(task.Title, task.Subject, task.Summary, task.Prompt)
	}
	const searched = 16 << 10
	for line := range strings.Lines(withoutMarkup(strings.ToValidUTF8(goal[:min(len(goal), searched)], ""))) {
		line = strings.TrimSpace(line)
		bare := headingMark().ReplaceAllString(line, "")
		isSection := strings.HasPrefix(line, "##") && numbering().MatchString(bare)
		bare = checkBox().ReplaceAllString(bare, "")
		if number := numbering().FindString(bare); bare != line || strings.HasSuffix(number, ". ") { // "2.0 is broken" has none
			bare = bare[len(number):]
		}
		bare = titleLabel().ReplaceAllString(bare, "")
		isMarked := bare != line || strings.HasPrefix(line, "**")
		saysNothing := strings.Trim(bare, "-=*_#`~ {}[](),") == "" || strings.HasPrefix(line, "```") || notATitle().MatchString(bare)
		if isSection || saysNothing || isMarked && ofATemplate().MatchString(bare) {
			continue
		}
		return bare
	}
	return ""
}

// isPrefix reports whether a title is only the start of one, as "[BUG]" and "bug:" are in an issue template.
func isPrefix(title string) bool {
	isTag := strings.HasPrefix(title, "[") && strings.Index(title, "]") == len(title)-1
	return isTag || strings.HasSuffix(title, ":")
}
