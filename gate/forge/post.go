package forge

import (
	"context"
	"net/url"
	"regexp"
	"strings"

	"github.com/wavedeck/wavedeck/internal/secret"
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

// Quoted is anyone else's words. The forge acts on nothing in them.
func Quoted(words string) Paragraph { return Paragraph{words, true} }

// Links is a list of addresses. It leaves out any that would not be just a link, since whoever reports a status chooses one.
func Links(urls ...string) Paragraph {
	plain, list := regexp.MustCompile(`^https?://[\w.~:/?#&=%+,;()-]+$`), ""
	for _, address := range urls {
		if plain.MatchString(address) {
			list += "- <" + address + ">\n"
		}
	}
	return Own(list)
}

// NewPost masks the paragraphs, leaves out the empty ones, and adds the mark.
func NewPost(key string, secrets secret.Set, paragraphs ...Paragraph) Post {
	var parts []string
	for _, p := range paragraphs {
		masked := strings.TrimSpace(string(secrets.Mask(p.text)))
		switch {
		case masked == "":
		case p.isQuoted:
			parts = append(parts, AsQuotation(masked))
		default:
			parts = append(parts, masked)
		}
	}
	return Post{key, secret.Masked(Marked(strings.Join(parts, "\n\n"), key))}
}

// Posted returns the comment that is the post with this key, or nil.
func Posted(ctx context.Context, members Members, comments []Comment, key string) (*Comment, error) {
	for i, comment := range comments {
		if MarkOf(comment.Body) != key {
			continue
		}
		if isOurs, err := TrustsMarksOf(ctx, members, comment.Author); err != nil {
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
