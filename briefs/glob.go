package briefs

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/wavedeck/wavedeck/internal/text"
)

// Match reports whether any of the globs covers path, which is relative to the
// top of the repository. A literal name covers what is under it, and brackets
// also stand for themselves, as in app/[id]/page.tsx.
// An accent matches whether or not it was typed as a character of its own.
func Match(globs []string, path string) bool { return Matcher(globs)(path) }

// Matcher is Match for many paths.
func Matcher(globs []string) func(path string) bool {
	all := compile(globs...)
	return func(path string) bool { return all.match(norm.NFC.String(path)) }
}

// ListsExactly reports whether one of the globs spells out path itself, rather than
// covering it by a wildcard or a folder.
func ListsExactly(globs []string, path string) bool {
	path = norm.NFC.String(path)
	isThePath := func(p *pattern) bool { return p.literal && !p.folder && p.head == path }
	return slices.ContainsFunc(compile(globs...), isThePath)
}

// A pattern is one alternative of a glob, without braces. Its head, tail and piece rule out most paths quickly.
type pattern struct {
	glob, text string // the glob as written, and this alternative
	literal    bool   // head is a path, and covers what is under it
	folder     bool   // a literal that was written as head/**
	head, tail string // what every match starts and ends with
	piece      string // the longest text that every match has after head

	files   []int32 // the existing files that it matches, once scanned
	scanned bool
}

type patterns []*pattern

func (ps patterns) match(path string) bool {
	return slices.ContainsFunc(ps, func(p *pattern) bool { return p.match(path) })
}

func (p *pattern) match(path string) bool {
	if !strings.HasPrefix(path, p.head) {
		return false
	}
	if p.literal {
		return len(path) == len(p.head) || path[len(p.head)] == '/'
	}
	return strings.HasSuffix(path, p.tail) && strings.Contains(path, p.piece) &&
		doublestar.MatchUnvalidated(p.text, path)
}

func compile(globs ...string) patterns {
	var ps patterns
	for _, glob := range globs {
		for _, s := range text.Alternatives(norm.NFC.String(glob)) {
			ps = append(ps, newPattern(glob, s))
			if strings.Contains(s, "[") && !strings.Contains(s, `\`) {
				ps = append(ps, newPattern(glob, strings.NewReplacer("[", `\[`, "]", `\]`).Replace(s)))
			}
		}
	}
	return ps
}

func newPattern(glob, s string) *pattern {
	p := &pattern{glob: glob, text: strings.TrimSuffix(s, "/")}
	stem, folder := strings.CutSuffix(p.text, "/**")
	runs := literalRuns(stem)
	if len(runs) == 1 {
		p.literal = true
		p.folder = folder
		p.head = runs[0]
		return p
	}
	// A slash beside ** may match nothing.
	p.head = runs[0]
	if strings.Contains(p.text, "/**/**") {
		p.head = strings.TrimSuffix(p.head, "/")
	}
	if !folder {
		p.tail = strings.TrimPrefix(runs[len(runs)-1], "/")
	}
	for _, run := range runs[1:] {
		run = strings.Trim(run, "/")
		if len(run) > len(p.piece) {
			p.piece = run
		}
	}
	return p
}

// literalRuns returns the text between a glob's wildcards.
func literalRuns(s string) []string {
	var runs []string
	var run strings.Builder
	for _, t := range tokens(s) {
		if t.wild {
			runs = append(runs, run.String())
			run.Reset()
		} else {
			run.WriteString(t.text)
		}
	}
	return append(runs, run.String())
}

// A token is one character, or one wildcard: *, ? or a class.
type token struct {
	text string
	wild bool
}

func tokens(s string) []token {
	var ts []token
	runes := []rune(s)
	for i := 0; i < len(runes); i++ {
		start := i
		switch runes[i] {
		case '\\':
			i = min(i+1, len(runes)-1)
			ts = append(ts, token{text: string(runes[i])})
		case '[':
			for ; i < len(runes)-1 && runes[i] != ']'; i++ {
				if runes[i] == '\\' && i < len(runes)-2 {
					i++
				}
			}
			ts = append(ts, token{string(runes[start : i+1]), true})
		default:
			ts = append(ts, token{string(runes[i]), runes[i] == '*' || runes[i] == '?'})
		}
	}
	return ts
}

// Within reports whether glob covers only what the ceiling's globs cover.
// It compares only folders and names, and says no when in doubt.
func Within(glob string, ceiling []string) bool {
	if slices.Contains(ceiling, glob) {
		return true
	}
	limits := compile(ceiling...)
	return !slices.ContainsFunc(compile(glob), func(p *pattern) bool {
		return slices.Contains(strings.Split(p.text, "/"), "..") || !slices.ContainsFunc(limits, p.within)
	})
}

func (p *pattern) within(limit *pattern) bool {
	switch {
	case limit.text == "**" || limit.text == p.text:
		return true
	case limit.literal:
		samePath := p.literal && p.head == limit.head
		return samePath || strings.HasPrefix(p.head, limit.head+"/")
	}
	// A name that matches *.go is taken to be a file; one that matches * may be a folder.
	isFile := !p.folder && strings.Contains(limit.tail, ".")
	coversFolders := strings.HasSuffix(limit.text, "/**")
	return p.literal && limit.match(p.head) && (isFile || coversFolders)
}
