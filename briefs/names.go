package briefs

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/wavedeck/wavedeck/internal/text"
)

const (
	maxName     = 64
	nameLetters = "abcdefghijklmnopqrstuvwxyz0123456789-"
)

// validName reports whether s can name a worker.
func validName(s string) bool {
	return len(s) <= maxName && !allDigits(s) && s[0] != '-' && strings.Trim(s, nameLetters) == ""
}

func allDigits(s string) bool { return strings.Trim(s, "0123456789") == "" }

func parseName(s string) (string, error) {
	if validName(s) {
		return s, nil
	}
	err := fmt.Errorf("%s must be lower-case letters, digits and hyphens, at most %d, not all digits", quote(s), maxName)
	if near := Slug(s); near != "" {
		err = fmt.Errorf("%w; try %q", err, near)
	}
	return "", err
}

// Slug makes a worker's name of s, leaving room for a suffix. It returns "" if
// s has no Latin letter or digit.
func Slug(s string) string { return slug(s, maxName, maxName-len("-review")) }

func slug(s string, maxWords, maxLen int) string {
	plain := strings.Map(func(r rune) rune {
		switch r = unicode.ToLower(r); {
		case unicode.Is(unicode.Mn, r) || r == '\'' || r == '’':
			return -1
		case r == '-' || !strings.ContainsRune(nameLetters, r):
			return ' '
		}
		return r
	}, norm.NFD.String(text.Clip(s, 256)))
	words := strings.Fields(plain)
	name := strings.Join(words[:min(len(words), maxWords)], "-")
	if name != "" && allDigits(name[:min(len(name), maxLen)]) {
		name = "brief-" + name
	}
	return strings.TrimRight(name[:min(len(name), maxLen)], "-")
}

// fileName is the name that a brief's file gives it, if any.
func (d *Draft) fileName() string {
	if !d.named {
		return ""
	}
	base := filepath.Base(d.File)
	return Slug(strings.TrimSuffix(base, filepath.Ext(base)))
}

// wordsName is the name of a brief that nobody named.
func wordsName(b *Brief) string {
	name := slug(firstLine(b.Goal), 4, 32)
	if name == "" && len(b.Command) > 0 {
		name = slug(filepath.Base(b.Command[0]), 4, 32)
	}
	if name == "" {
		return "worker"
	}
	return name
}

// nameAll names the wave. Names that were chosen go first, so that one made of
// first words steps aside for them wherever it stands.
func (p *preflight) nameAll() {
	for _, e := range p.wave {
		if p.Pane != "" {
			e.Name = p.Pane
		} else if e.Name == "" {
			e.Name = e.draft.fileName()
		}
		if e.Name != "" {
			p.claim(e)
		}
	}
	next := map[string]int{}
	for _, e := range p.wave {
		if e.Name != "" {
			continue
		}
		stem := wordsName(&e.Brief)
		for e.Name == "" || !p.free(e.Name) || e.Review && !p.free(ReviewName(e.Name)) {
			if next[stem]++; next[stem] == 1 {
				e.Name = stem
			} else {
				e.Name = stem + "-" + strconv.Itoa(next[stem])
			}
		}
		p.claim(e)
	}
}

func (p *preflight) free(name string) bool {
	w := p.existing[name]
	return p.named[name] == nil && (w == nil || w.Adopt)
}

func (p *preflight) claim(e *entry) {
	at := e.at("name")
	if e.Subject != "" {
		at = e.at("review")
	}
	if other := p.named[e.Name]; other != nil {
		p.refuse(at, "the name %q is also that of %s", e.Name, other.draft.start())
		return
	}
	p.named[e.Name] = e
	switch w := p.existing[e.Name]; {
	case w == nil || e.Name == p.Pane:
	case w.Adopt || e.Subject != "" && (e.Subject == p.Pane || p.named[e.Subject].Adopted):
		e.Adopted = true
	default:
		p.refuse(at, "the name %q is in use by worker %d; choose another, resume that one, or remove it with prune --discard --apply", e.Name, w.Number)
	}
}
