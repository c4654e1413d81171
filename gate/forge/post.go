package forge

import (
	"context"
	"net/url"
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/internal/secret"
	"github.com/wavedeck/wavedeck/internal/text"
)

// wavedeck and its workers post with the user's login, so a last line marks their comments. A page does not show it.
const markStart, markEnd = "<!-- wavedeck: ", " -->"

// Marked returns a comment's body with the mark, unless it has one. The key says which of wavedeck's posts it is.
func Marked(body, key string) string {
	if IsMarked(body) {
		return body
	}
	return body + "\n\n" + markStart + url.PathEscape(key) + markEnd
}

// MarkOf returns the key in a comment's mark, or "". A mark that a reply quotes is not the reply's own.
func MarkOf(body string) string {
	body = strings.TrimRight(body, " \t\r\n")
	escaped, starts := strings.CutPrefix(body[strings.LastIndex(body, "\n")+1:], markStart)
	escaped, ends := strings.CutSuffix(escaped, markEnd)
	key, err := url.PathUnescape(escaped)
	if !starts || !ends || err != nil {
		return ""
	}
	return key
}

// IsMarked reports whether wavedeck or a worker wrote a comment. Such a comment is never feedback.
func IsMarked(body string) bool { return MarkOf(body) != "" }

// A Post is a comment of wavedeck's. Its key tells it from the others in its conversation.
type Post struct {
	Key  string
	Body secret.Masked
}

// A Paragraph is a part of a Post: Own or Quoted.
type Paragraph struct {
	text     string
	isQuoted bool
}

// Own is Markdown that wavedeck itself wrote.
func Own(markdown string) Paragraph { return Paragraph{markdown, false} }

// Quoted is anyone else's words. They are shown as they are, and the forge acts on nothing in them.
func Quoted(words string) Paragraph { return Paragraph{words, true} }

// NewPost masks the paragraphs, leaves out the empty ones, and adds the mark.
func NewPost(key string, secrets secret.Set, paragraphs ...Paragraph) Post {
	var parts []string
	for _, p := range paragraphs {
		masked := strings.TrimSpace(string(secrets.Mask(p.text)))
		switch {
		case masked == "":
		case p.isQuoted:
			parts = append(parts, asText(masked))
		default:
			parts = append(parts, masked)
		}
	}
	return Post{key, secret.Masked(Marked(strings.Join(parts, "\n\n"), key))}
}

// asText makes code, which no text can close, and in which no line begins with a bot's command. Bots read mentions even
// there. One line becomes a span, which a page wraps to fit a phone. More become an indented block, which it does not wrap.
func asText(s string) string {
	const mostCharacters, width = 8000, 72
	s = regexp.MustCompile(`(^|[^\w/])@([A-Za-z0-9][\w-]*)($|[^\w/-])`).ReplaceAllString(s, "$1@ $2$3")
	s = text.Clip(text.EscapeLines(s), mostCharacters)
	if !strings.Contains(s, "\n") && !strings.Contains(s, "``") {
		return "`` " + s + " ``"
	}
	return "    " + strings.ReplaceAll(ansi.Wordwrap(s, width, ""), "\n", "\n    ")
}

// Posted returns the comment that is the post with this key, or nil. Anyone can type a mark, so it counts only from the
// login that wavedeck uses, or from a writer, whose wavedeck may have had the work before.
func Posted(ctx context.Context, members Members, comments []Comment, key string) (*Comment, error) {
	for i, comment := range comments {
		if MarkOf(comment.Body) != key {
			continue
		}
		isOurs, err := members.CanWrite(ctx, comment.Author)
		if err == nil && !isOurs {
			isOurs, err = members.IsSelf(ctx, comment.Author)
		}
		if err != nil {
			return nil, err
		} else if isOurs {
			return &comments[i], nil
		}
	}
	return nil, nil
}

// Once sends the post, unless it is among the comments, which the caller has just read from the forge. So neither a kill
// nor a lost reply makes it appear twice.
func (p Post) Once(ctx context.Context, members Members, comments []Comment, send func(body secret.Masked) error) error {
	if earlier, err := Posted(ctx, members, comments, p.Key); err != nil || earlier != nil {
		return err
	}
	return send(p.Body)
}
