package briefs

import (
	"slices"
	"strings"
)

// Keys outside the front matter are only text for the worker to read, and nothing enforces them.
// This file finds such keys.

// A strayKey is a line of the goal that looks like a key of front matter.
type strayKey struct {
	name string
	line int
	// inBlock means that the line is among other keys, below a rule or in a code fence. It is not just a sentence.
	inBlock bool
}

// A paragraph is a run of lines between blank lines, rules, code fences, headings and comments.
type paragraph struct {
	keys      []strayKey // those that pre-flight or a verdict would enforce
	knownKeys int        // the lines that start with any key of a brief
	otherKeys int        // the lines that start with another word and a colon
	prose     int        // the other lines, apart from those that continue a value
	firstLine int
}

// findStrayKeys reads the lines from start on. It refuses a block of keys that comes before any prose, since that was
// meant as front matter. It records other keys for a warning, since they may be an example or a sentence.
func (d *Draft) findStrayKeys(lines []string, start int) {
	var (
		current            paragraph
		opener             string // the rule or code fence just above the paragraph
		afterTitle, inCode bool
		afterProse         bool
	)
	endParagraph := func(closer string) {
		if current.firstLine == 0 {
			return
		}
		// A code fence under a title may be an example of a brief.
		mayBeExample := afterProse || (inCode && (afterTitle || start > 0))
		if !mayBeExample && current.isFrontMatter(opener, closer) && !d.unreadable {
			d.giveUp(current.firstLine, "%s", misplacedMessage(start > 0, opener))
		}
		for _, key := range current.keys {
			key.inBlock = current.prose == 0 && (opener != "" || current.knownKeys > 1)
			d.strayKeys = append(d.strayKeys, key)
		}
		afterProse = afterProse || current.prose > 0
		if current.prose > 0 || current.knownKeys == 0 {
			opener = ""
		}
		current = paragraph{}
	}
	inComment := false
	for i := start; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		switch {
		case line == "":
			endParagraph("")
		case isRule(line):
			endParagraph(line)
			opener = line
		case strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~"):
			endParagraph(line)
			inCode = !inCode
			opener = line
		case line[0] == '#':
			afterTitle = afterTitle || opener == "" // below a rule or a fence, it is a YAML comment
		case inComment || strings.HasPrefix(line, "<!--"):
			inComment = !strings.Contains(line, "-->")
			var comment paragraph
			comment.add(strings.TrimSuffix(strings.TrimPrefix(line, "<!--"), "-->"), i+1)
			d.strayKeys = append(d.strayKeys, comment.keys...)
		default:
			current.add(lines[i], i+1)
		}
	}
	endParagraph("")
}

// OpensWithKeys reports whether pre-flight would refuse goal, below front matter, for looking like more of it.
func OpensWithKeys(goal string) bool {
	var d Draft
	d.findStrayKeys(strings.Split("---\n"+goal, "\n"), 1)
	return d.unreadable
}

// isRule finds "---" and "+++", and the long dashes that an editor makes of "---". One long dash is three bytes.
func isRule(line string) bool {
	line = strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(line, "yaml"), "toml"), " ")
	return len(line) >= 3 && strings.Trim(line, "-+=–—") == ""
}

func misplacedMessage(hasFrontMatter bool, opener string) string {
	switch {
	case hasFrontMatter:
		return "this looks like more front matter, which would not be enforced; move these keys into the first block"
	case strings.HasPrefix(opener, "+++"):
		return `this looks like TOML front matter, but front matter must be YAML between two lines of "---"`
	}
	return `this looks like front matter, which must be the first thing in the file: ` +
		`YAML between two lines of "---", with no title, comment or code fence above it`
}

func (p *paragraph) add(line string, number int) {
	if p.firstLine == 0 {
		p.firstLine = number
	}
	word, rest, hasColon := cutKey(line)
	// Markdown may dress a key up, as in "- **owns**: src".
	bare := strings.Trim(word, "-*_`>\t ")
	key, known := lookupKeyInProse(bare)
	if known && isEnforced(key, strings.Trim(rest, "*\"' \t")) {
		p.keys = append(p.keys, strayKey{name: key.Name, line: number})
	}
	continuesValue := p.knownKeys+p.otherKeys > 0 && strings.IndexAny(line, " \t-]") == 0
	switch {
	case known && bare == word:
		p.knownKeys++
	case continuesValue:
		// Neither a key nor prose.
	case hasColon && isOneWord(word):
		p.otherKeys++
	default:
		p.prose++
	}
}

// isEnforced reports whether losing this key would let other work land. A key with few possible values counts only
// if it has one of them, because "Review: the parser" is a sentence.
func isEnforced(key Key, written string) bool {
	switch key.Name {
	case "owns", "protect", "check", "prove", "after", "base":
		return true
	case "review", "kind", "weight":
		return key.set(&Brief{}, value{items: []string{written}}) == nil
	}
	return false
}

// isFrontMatter reports whether the paragraph can only be a block of keys, given the lines above and below it.
func (p *paragraph) isFrontMatter(opener, closer string) bool {
	if p.prose > 0 || p.knownKeys == 0 {
		return false
	}
	onlyKnownKeys := p.otherKeys == 0
	switch {
	case isRule(opener) && isRule(closer):
		return len(p.keys) > 0 || onlyKnownKeys
	case isRule(opener) || isRule(closer):
		return len(p.keys) > 0 || (isRule(closer) && onlyKnownKeys)
	case opener != "":
		return len(p.keys) > 0 && onlyKnownKeys
	}
	return false
}

// checkStrayKeys warns of the keys in the goal. A sentence that repeats a key of the brief loses nothing.
func (p *preflight) checkStrayKeys(e *entry) {
	var warned []string
	for _, key := range e.draft.strayKeys {
		repeatsKey := !key.inBlock && e.values[key.name].level > fromDefaults
		startsSentence := !key.inBlock && (key.name == "after" || key.name == "base")
		if repeatsKey || startsSentence || slices.Contains(warned, key.name) {
			continue
		}
		warned = append(warned, key.name)
		p.warn(Position{e.draft.File, key.line}, `%s is in the goal here, where it is not enforced; `+
			`to enforce it, put it between two lines of "---" at the top of the brief`, key.name)
	}
}
