package briefs

// A forge's page leaves out parts of the Markdown that it is given. Whoever approves an issue or reads a review has not
// seen those parts, so a worker must not get them.

import (
	"html"
	"regexp"
	"strings"
	"unicode"
)

// shownText returns Markdown without what its page hides. Code is kept as it is. Where it is unclear whether something
// is code, it counts as prose, and so loses more. The addresses of links and images stay only if keepsAddresses.
func shownText(markdown string, keepsAddresses bool) string {
	shown, _ := readPage(markdown, keepsAddresses)
	return shown
}

// readPage is shownText, and also lists the addresses of the images that the page shows.
func readPage(markdown string, keepsAddresses bool) (shown string, images []string) {
	source := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(markdown)
	r := pageReader{source: source, keepsAddresses: keepsAddresses, patterns: map[string]*regexp.Regexp{}}
	for r.at < len(source) {
		if isLineStart := r.at == 0 || source[r.at-1] == '\n'; !isLineStart || !r.readBlock() {
			r.readInline()
		}
	}
	return withoutInvisible(r.shown.String()), r.images
}

// A pageReader goes through Markdown once, from left to right, so that code and markup cannot be mistaken for each other.
type pageReader struct {
	source         string
	at             int
	shown          strings.Builder
	images         []string
	keepsAddresses bool
	patterns       map[string]*regexp.Regexp
	unclosed       int

	inParagraph   bool
	inHTML        bool // until a blank line, backticks mean nothing
	hasLostSpan   bool // until a blank line, it is unclear which backticks are a pair
	hasLostCode   bool // it is unclear which fences open and which close
	columns, cell int  // in a table, how many cells a row shows, and how many this one has had
	sawList       bool // indented text may be prose
}

// match returns the groups of an expression at the reader's place, or nil.
func (r *pageReader) match(expression string) []string {
	if r.patterns[expression] == nil {
		r.patterns[expression] = regexp.MustCompile(`^(?:` + expression + `)`)
	}
	return r.patterns[expression].FindStringSubmatch(r.source[r.at:])
}

// skip passes over what an expression matches, and reports whether it did.
func (r *pageReader) skip(expression string) bool {
	m := r.match(expression)
	if m != nil {
		r.at += len(m[0])
	}
	return m != nil
}

func (r *pageReader) keep(length int) {
	r.shown.WriteString(r.source[r.at : r.at+length])
	r.at += length
}

const (
	listMark   = `(?:[-+*]|\d{1,9}[.)])[ \t]`
	containers = `(?:[ \t>]|` + listMark + `)*`
	linkLabel  = `\[(?:[^\[\]\\]|\\(?s:.))+\]`
	linkTitle  = `(?:"(?:[^"\\]|\\(?s:.))*"|'(?:[^'\\]|\\(?s:.))*'|\((?:[^()\\]|\\(?s:.))*\))`
	linkTarget = `\([\s>]*(<[^<>\n]*>|(?:[^\s()\\]|\\.|\((?:[^\s()]|\([^\s()]*\))*\))*)(?:[\s>]+` + linkTitle + `)?[\s>]*\)`
	definition = containers + linkLabel + `:[ \t]*(?:\n[ \t>]*)?(?:<[^<>\n]*>|\S+)(?:[ \t]*(?:\n[ \t>]*)?` + linkTitle + `)?[ \t]*(?:\n|$)`
	footnote   = containers + `\[\^[^\]\s]+\]:.*(?:\n.*\S.*|\n\s*\n[ \t].*)*`
)

// readBlock deals with what only the start of a line can begin. It reports whether it has moved on.
func (r *pageReader) readBlock() bool {
	if blank := r.match(`[ \t]*\n`); blank != nil {
		r.inParagraph, r.inHTML, r.hasLostSpan = false, false, false
		r.columns = 0
		r.keep(len(blank[0]))
		return true
	}
	mayBeCode := !r.inHTML && !r.hasLostCode
	if code := r.match(`(?:    |\t).*\n?`); code != nil && mayBeCode && !r.inParagraph && !r.sawList {
		r.keep(len(code[0]))
		return true
	}
	if fence := r.match(`(` + containers + ")(```+|~~~+)[ \\t]*([\\w+#.-]{1,20}\\b)?(.*)\n?"); fence != nil {
		if isSpan := fence[2][0] == '`' && strings.Contains(fence[4], "`"); !isSpan {
			r.at += len(fence[0])
			r.shown.WriteString(fence[1] + fence[2] + fence[3] + "\n")
			r.hasLostCode = !mayBeCode || !r.readFenced(fence[1], fence[2], fence[3])
			return true
		}
	}
	if r.skip(footnote) || r.skip(definition) {
		r.inParagraph = true
		return true
	}
	if rule := r.match(`[ \t>]*(\|?(?: *:?-+:? *\|)+(?: *:?-+:?)?|\| *:?-+:?) *(?:\n|$)`); rule != nil && r.columns == 0 {
		r.columns = len(strings.Split(strings.Trim(rule[1], "|"), "|"))
	}
	r.cell = 0
	if r.match(`[ \t>]*\|`) != nil {
		r.cell = -1
	}
	r.inParagraph = true
	r.sawList = r.sawList || r.match(`[ \t>]*`+listMark) != nil
	r.inHTML = r.inHTML || r.match(containers+`<[A-Za-z/!?]`) != nil
	r.hasLostCode = r.hasLostCode || r.match(containers+`(?i:<(?:pre|script|style|textarea)\b)`) != nil
	return false
}

// readFenced keeps the lines of a code block. It reports false if it cannot tell where the block ends.
func (r *pageReader) readFenced(indent, fence, language string) bool {
	const deepest = 3 // a fence that is indented further belongs to a list, or is no fence
	if len(indent) > deepest || strings.Trim(indent, " ") != "" {
		return false
	}
	for line := range strings.Lines(r.source[r.at:]) {
		content := strings.Trim(line, " \t\n")
		depth := len(line) - len(strings.TrimLeft(line, " "))
		looksLikeEnd := strings.HasPrefix(content, fence) && strings.Trim(content, fence[:1]) == ""
		isEnd := looksLikeEnd && depth <= deepest && line[depth] != '\t'
		if indent != "" && (content != "" && depth < len(indent) || looksLikeEnd && !isEnd) {
			return false
		}
		if language == "mermaid" && strings.HasPrefix(content, "%%") { // a diagram's comment
			r.at += len(line)
			continue
		}
		r.keep(len(line))
		if isEnd {
			break
		}
	}
	r.inParagraph = false
	return true
}

// readInline moves on by one character, or by one piece of markup.
func (r *pageReader) readInline() {
	start := r.at
	switch r.source[r.at] {
	case '\\':
		if !r.inHTML && r.match("\\\\[\\\\`|]") != nil {
			r.keep(2)
		}
	case '`':
		r.readCodeSpan()
	case '<':
		r.readHTML()
	case '!':
		if image := r.match(`!\[(?:[^\[\]\\]|\\(?s:.)|\[[^\[\]]*\])*\](?:` + linkTarget + `|` + linkLabel + `)`); image != nil {
			r.at += len(image[0])
			r.shown.WriteString("[image]" + r.address(image[1]))
			if address := strings.Trim(image[1], "<>"); address != "" {
				r.images = append(r.images, address)
			}
		}
	case ']':
		r.readLinkEnd()
	case '|':
		if r.cell++; r.cell == r.columns && r.columns > 0 {
			r.keep(1)
			r.skip(`.*`)
		}
	case '&':
		if entity := r.match(`&#?\w+;`); entity != nil && strings.ContainsFunc(html.UnescapeString(entity[0]), isInvisible) {
			r.at += len(entity[0])
		}
	}
	if r.at == start {
		r.keep(1)
	}
}

func (r *pageReader) readCodeSpan() {
	ticks := r.match("`+")[0]
	line, _, _ := strings.Cut(r.source[r.at+len(ticks):], "\n")
	// In an address a backtick opens nothing, and in a table a bar ends the cell.
	before := r.source[strings.LastIndexAny(r.source[:r.at], " \n`")+1 : r.at]
	isInAddress := strings.Contains(before, "://") || strings.Contains(before, "www.")
	code, found := cutAtRun(line, ticks)
	isInCell := strings.Contains(code, "|") && (r.columns > 0 || r.match(`.*\n[ \t>|:]*-[ |:-]*(?:\n|$)`) != nil)
	if r.inHTML || r.hasLostSpan || r.hasLostCode || isInAddress || isInCell || !found {
		r.hasLostSpan = true
		r.keep(len(ticks))
		return
	}
	r.keep(len(code) + 2*len(ticks))
}

// cutAtRun returns what comes before the first run of exactly these backticks.
func cutAtRun(line, ticks string) (before string, found bool) {
	for at := 0; at < len(line); at++ {
		run := len(line[at:]) - len(strings.TrimLeft(line[at:], "`"))
		if run == len(ticks) {
			return line[:at], true
		}
		at += run
	}
	return "", false
}

func (r *pageReader) readHTML() {
	const (
		comment   = `<!--(?s:.*?)-->|<\?(?s:.*?)\?>|<!\[CDATA\[(?s:.*?)\]\]>`
		hiding    = `(?:template|svg|math|noscript|video|audio|object|rp)`
		element   = `(?i:<` + hiding + `\b(?s:.*)</` + hiding + `\s*>)`
		tag       = `</?[A-Za-z][\w-]*(?:[\s/](?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*)?>`
		inlineTag = `</?[A-Za-z][\w-]*(?:[\s>]+[A-Za-z_:][\w.:-]*(?:\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'=<>]+))?)*?\s*/?>`
	)
	start := r.at
	if image := r.match(`(?i:<img\s(?:[^<>"']|"[^"<>]*"|'[^'<>]*')*?\bsrc\s*=\s*["']?([^\s"'<>]+))`); image != nil {
		r.images = append(r.images, html.UnescapeString(image[1]))
	}
	mayHide := r.match(`<[!?]|(?i:<`+hiding+`\b)`) != nil
	if r.skip(comment) || r.skip(element) {
		mayHide = false
	} else if !r.inHTML || !r.skip(`(?s:<!--.*)|`+tag+`|<[A-Za-z/!?][^>]*>?`) {
		r.skip(`<![A-Za-z][^>]*>|` + inlineTag)
	}
	// Each opening that is never closed has cost a search to the end of the text. No honest text has many.
	const mostUnclosed = 20
	if mayHide {
		r.unclosed++
	}
	if r.unclosed > mostUnclosed {
		r.at = len(r.source)
	}
	if skipped := r.source[start:r.at]; strings.Contains(skipped, "\n```") || strings.Contains(skipped, "\n~~~") {
		r.hasLostCode = r.hasLostCode || !r.inHTML // an inline comment cannot span a fence, so the page may differ
	}
}

// readLinkEnd leaves out a link's title, and the label by which it refers to a definition.
func (r *pageReader) readLinkEnd() {
	if link := r.match(`\]` + linkTarget); link != nil {
		r.at += len(link[0])
		r.shown.WriteString("]" + r.address(link[1]))
		return
	}
	reference := r.match(`\](` + linkLabel + `)`)
	if reference != nil && strings.Contains(strings.ToLower(r.source), strings.ToLower(reference[1])+":") {
		r.at += len(reference[0])
		r.shown.WriteString("]")
	}
}

func (r *pageReader) address(target string) string {
	if !r.keepsAddresses || target == "" || strings.ContainsAny(target, " <") {
		return ""
	}
	return "(" + target + ")"
}

func isInvisible(r rune) bool {
	return unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// withoutInvisible drops the characters that take no room. It keeps the single joiners that emoji and some scripts need.
func withoutInvisible(s string) string {
	var previous rune
	return strings.Map(func(r rune) rune {
		isJoiner := r == '\u200c' || r == '\u200d' || r == '\ufe0f'
		joins := isJoiner && previous > unicode.MaxASCII && (!isInvisible(previous) || previous == '\ufe0f' && r == '\u200d')
		previous = r
		if isInvisible(r) && !joins {
			return -1
		}
		return r
	}, s)
}
