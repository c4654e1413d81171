package forge

import (
	"context"
	"slices"
	"strings"
	"time"
)

// Members knows whose words a worker may be given.
type Members interface {
	CanWrite(ctx context.Context, login string) (bool, error)
	// IsSelf reports whether a login is the one that wavedeck uses.
	IsSelf(ctx context.Context, login string) (bool, error)
}

// A Comment is a remark on an issue or a pull request, a review's summary, or a remark on a line of code.
type Comment struct {
	Key    string // unique in the repository
	Author string
	Body   string
	Path   string // empty unless it is on a file
	Line   int    // 0 unless it is on a line

	CreatedAt, UpdatedAt time.Time // by the forge's clock; zero if it does not say
}

// ByWriters returns the comments whose authors can write to the repository, or are among the given logins. It leaves
// out those that wavedeck or a worker wrote.
func ByWriters(ctx context.Context, members Members, comments []Comment, alsoBy []string) (kept []Comment, err error) {
	for _, comment := range comments {
		if IsMarked(comment.Body) {
			continue
		}
		counts := slices.ContainsFunc(alsoBy, func(login string) bool { return login != "" && strings.EqualFold(login, comment.Author) })
		if !counts {
			if counts, err = members.CanWrite(ctx, comment.Author); err != nil {
				return nil, err
			}
		}
		if counts {
			kept = append(kept, comment)
		}
	}
	return kept, nil
}
