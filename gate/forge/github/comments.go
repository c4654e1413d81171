package github

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// A Comment is a remark on an issue or a pull request, a review's summary, or a remark on a line of code.
type Comment struct {
	Key    string // unique in the repository
	Author string
	Body   string
	Path   string // empty unless it is on a file
	Line   int    // 0 unless it is on a line
}

type commentDoc struct {
	ID           int64  `json:"id"`
	User         User   `json:"user"`
	Body         string `json:"body"`
	State        string `json:"state"` // of a review
	Path         string `json:"path"`
	Line         int    `json:"line"`
	OriginalLine int    `json:"original_line"`          // once a later commit has changed that line
	Review       int64  `json:"pull_request_review_id"` // of a remark on a line
}

func (d commentDoc) comment(kind string) Comment {
	return Comment{fmt.Sprintf("%s-%d", kind, d.ID), d.User.Login, d.Body, d.Path, cmp.Or(d.Line, d.OriginalLine)}
}

// IssueComments lists the comments in the conversation of an issue or a pull request, oldest first.
func (c *Client) IssueComments(ctx context.Context, number int) (comments []Comment, err error) {
	docs, err := list[commentDoc](ctx, c, fmt.Sprintf("/issues/%d/comments", number), nil)
	for _, doc := range docs {
		comments = append(comments, doc.comment("comment"))
	}
	return comments, err
}

// PullComments lists all that people have said on a pull request. It leaves out a review that is not yet submitted,
// and the summary of one that approves or was dismissed.
func (c *Client) PullComments(ctx context.Context, number int) ([]Comment, error) {
	comments, err := c.IssueComments(ctx, number)
	if err != nil {
		return nil, err
	}
	onLines, err := list[commentDoc](ctx, c, fmt.Sprintf("/pulls/%d/comments", number), nil)
	if err != nil {
		return nil, err
	}
	reviews, err := list[commentDoc](ctx, c, fmt.Sprintf("/pulls/%d/reviews", number), nil)
	if err != nil {
		return nil, err
	}
	isUnsubmitted := map[int64]bool{}
	for _, review := range reviews {
		isUnsubmitted[review.ID] = review.State == "PENDING"
		mayAskForWork := review.State == "CHANGES_REQUESTED" || review.State == "COMMENTED"
		if mayAskForWork && strings.TrimSpace(review.Body) != "" {
			comments = append(comments, review.comment("review"))
		}
	}
	for _, doc := range onLines {
		if !isUnsubmitted[doc.Review] {
			comments = append(comments, doc.comment("line"))
		}
	}
	return comments, nil
}

// ByWriters returns the comments whose authors can write to the repository, or are among the given logins.
func (c *Client) ByWriters(ctx context.Context, comments []Comment, alsoBy []string) (kept []Comment, err error) {
	isListed := map[string]bool{}
	for _, login := range alsoBy {
		isListed[strings.ToLower(login)] = login != ""
	}
	for _, comment := range comments {
		counts := isListed[strings.ToLower(comment.Author)]
		if !counts {
			if counts, err = c.CanWrite(ctx, comment.Author); err != nil {
				return nil, err
			}
		}
		if counts {
			kept = append(kept, comment)
		}
	}
	return kept, nil
}
