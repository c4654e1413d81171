package forge

import (
	"regexp"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
)

// AsQuotation sets someone's words apart from wavedeck's, in a form that a page wraps to fit a phone. The forge acts on
// nothing in them, and no line begins with a bot's command. One line becomes code, and more keep their Markdown.
func AsQuotation(words string) string {
	const mostCharacters = 8000
	s := Defuse(text.Clip(text.EscapeLines(strings.TrimSpace(words)), mostCharacters), "")
	if !strings.Contains(s, "\n") && !strings.Contains(s, "``") {
		return "`` " + s + " ``"
	}
	return "> " + strings.ReplaceAll(AsMarkdown(s), "\n", "\n> ")
}

// AsMarkdown keeps a worker's headings, lists, links and code. It takes away what could hide wavedeck's words or the worker's
// own, fetch an address, or command a bot: HTML, images, a fence that is left open, and a slash that begins a line.
func AsMarkdown(s string) string {
	fenceLine := regexp.MustCompile("^ *(```+|~~~+)([^`]*)$")
	codeOrProse := regexp.MustCompile("`[^`]+`|[^`]+")
	// An entity can spell a mention. So can a team's name that Defuse has put between backticks which do not pair up.
	team := regexp.MustCompile(`(^|[^A-Za-z0-9/])@([\w-]+/)`)
	escape := strings.NewReplacer("<", "&lt;", "![", "!&#91;", "`", "&#96;", "&#", "&amp;#", "&commat;", "&amp;commat;").Replace
	asText := func(prose string) string { return escape(team.ReplaceAllString(prose, "$1@ $2")) }
	var lines []string
	fence := ""
	for line := range strings.SplitSeq(regexp.MustCompile(`(?ms)^<!--.*?-->\n?`).ReplaceAllString(text.EscapeLines(s), ""), "\n") {
		marks := fenceLine.FindStringSubmatch(strings.ReplaceAll(line, "\t", " "))
		switch {
		case fence == "" && marks != nil: // at the margin, no list or quotation can end it early
			fence, line = marks[1], marks[1]+asText(marks[2])
		case marks != nil && strings.HasPrefix(marks[1], fence) && strings.TrimSpace(marks[2]) == "":
			fence, line = "", marks[1]
		case fence != "":
		case strings.Count(line, "`")%2 == 1 || strings.Contains(line, "``") || strings.Contains(line, "\\`"):
			line = asText(line)
		default:
			line = codeOrProse.ReplaceAllStringFunc(line, func(part string) string {
				if part[0] == '`' && !strings.Contains(part, "|") { // a table's cell would end there
					return part
				}
				return asText(part)
			})
		}
		if fence == "" && strings.HasPrefix(strings.TrimSpace(line), "/") {
			line = strings.Replace(line, "/", `\/`, 1)
		}
		lines = append(lines, line)
	}
	return strings.TrimSpace(strings.Join(append(lines, fence), "\n"))
}
