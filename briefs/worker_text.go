package briefs

import (
	"cmp"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
)

// A page is a text for a worker, as paragraphs. Each page opens and closes with
// wavedeck's own words: an agent runs a leading "!" as a shell command and a
// leading "/" as its own, and a final backslash swallows Enter.
type page struct {
	paragraphs []string
}

func (p *page) add(paragraphs ...string) {
	for _, s := range paragraphs {
		if s != "" {
			p.paragraphs = append(p.paragraphs, s)
		}
	}
}

// section adds a heading over its lines, if there are any.
func (p *page) section(heading string, lines ...string) {
	if body := strings.Join(lines, "\n"); body != "" {
		p.add("## " + heading + "\n" + body)
	}
}

func (p *page) String() string { return strings.Join(p.paragraphs, "\n\n") }

// within returns the page, or an error if it is too large. What names the text in that error.
func (p *page) within(what string) (string, error) {
	s := p.String()
	if len(s) > text.MaxMessage {
		return "", apperr.Errorf("the text is %w", &text.LimitError{What: what, Limit: text.MaxMessage}).
			WithHint("keep long material in the repository and name its path")
	}
	return s, nil
}

// program spells wavedeck as agents' allow rules expect it: no variable or substitution.
func program(bin string) string { return shellquote.Join(cmp.Or(bin, "wavedeck")) }

// quoted fences what a program or another worker wrote, and marks each line, so
// that none of them reads like a line of the message itself.
func quoted(label, body string) string {
	body = strings.TrimRight(text.EscapeLines(body), "\n")
	return text.Fence(label, "> "+strings.ReplaceAll(body, "\n", "\n> "))
}

// lastBytes returns the end of s, from the start of a line where it can.
func lastBytes(s string, n int) string {
	if len(s) <= n {
		return s
	}
	s = s[len(s)-n:]
	if i := strings.IndexByte(s, '\n'); i >= 0 && i < n/2 {
		s = s[i+1:]
	}
	return "[earlier lines left out]\n" + strings.ToValidUTF8(s, "")
}

func joined(items []string) string { return text.Escape(strings.Join(items, ", ")) }

// indented shows commands one under the other, each as it will be run.
func indented(commands []string) string {
	return "    " + strings.ReplaceAll(text.EscapeLines(strings.Join(commands, "\n")), "\n", "\n    ")
}
