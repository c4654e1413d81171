package gitea

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/secret"
)

// A thread is the comments on one line, oldest first. Gitea's API has no threads, and its page of changes groups them so.
type thread []*sdk.PullReviewComment

func (t thread) id() string { return strconv.FormatInt(t[0].ID, 10) }

// isResolved reports whether each review's part of the thread is, since the conversation's page resolves those one by one.
// A part that has only wavedeck's answers does not count.
func (t thread) isResolved() bool {
	resolved := map[int64]bool{}
	for _, comment := range t {
		resolved[comment.ReviewID] = resolved[comment.ReviewID] || comment.Resolver != nil
	}
	return resolved[t[0].ReviewID] && !slices.ContainsFunc(t, func(c *sdk.PullReviewComment) bool { return !resolved[c.ReviewID] && !forge.IsMarked(c.Body) })
}

// reviews returns a pull request's reviews, and the threads of those that are submitted.
func (c *Client) reviews(ctx context.Context, number int) (reviews []*sdk.PullReview, threads []thread, err error) {
	reviews, err = list(func(page sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
		return c.api(ctx).ListPullReviews(c.owner, c.name, int64(number), sdk.ListPullReviewsOptions{ListOptions: page})
	})
	var comments []*sdk.PullReviewComment
	for _, review := range reviews {
		if review.State != sdk.ReviewStatePending && review.CodeCommentsCount > 0 {
			own, err := result(c.api(ctx).ListPullReviewComments(c.owner, c.name, int64(number), review.ID))
			if err != nil {
				return nil, nil, err
			}
			comments = append(comments, own...)
		}
	}
	slices.SortFunc(comments, func(a, b *sdk.PullReviewComment) int { return cmp.Compare(a.ID, b.ID) })
	for _, comment := range comments {
		i := slices.IndexFunc(threads, func(t thread) bool {
			return t[0].Path == comment.Path && t[0].LineNum == comment.LineNum && t[0].OldLineNum == comment.OldLineNum
		})
		if i < 0 {
			i, threads = len(threads), append(threads, nil)
		}
		threads[i] = append(threads[i], comment)
	}
	return reviews, threads, err
}

func (c *Client) Remarks(ctx context.Context, number int) (remarks []forge.Remark, _ error) {
	conversation, err := c.IssueComments(ctx, strconv.Itoa(number))
	if err != nil {
		return nil, err
	}
	reviews, threads, err := c.reviews(ctx, number)
	if err != nil {
		return nil, err
	}
	for _, comment := range conversation {
		remarks = append(remarks, forge.Remark{Comment: comment})
	}
	lastVerdict := map[string]int64{}
	for _, review := range reviews {
		if review.State == sdk.ReviewStateApproved || review.State == sdk.ReviewStateRequestChanges {
			lastVerdict[loginOf(review.Reviewer, "")] = review.ID
		}
	}
	for _, review := range reviews {
		author, asks := loginOf(review.Reviewer, ""), review.State == sdk.ReviewStateRequestChanges
		stands := asks && lastVerdict[author] == review.ID
		if !review.Dismissed && (stands || (asks || review.State == sdk.ReviewStateComment) && strings.TrimSpace(review.Body) != "") {
			comment := forge.Comment{Key: fmt.Sprint("review-", review.ID), Author: author, Body: review.Body}
			remarks = append(remarks, forge.Remark{Comment: comment, RequestsChanges: stands})
		}
	}
	for _, t := range threads {
		for _, doc := range t {
			comment := forge.Comment{
				Key: fmt.Sprint("line-", doc.ID), Author: loginOf(doc.Reviewer, ""), Body: doc.Body, CreatedAt: doc.Created.UTC(), UpdatedAt: doc.Updated.UTC(),
			}
			remarks = append(remarks, forge.Remark{Comment: comment, Thread: t.id(), Path: doc.Path, Line: int(cmp.Or(doc.LineNum, doc.OldLineNum))})
		}
	}
	for i, remark := range remarks {
		byWriter, err := c.CanWrite(ctx, remark.Author)
		if err != nil {
			return nil, err
		}
		if remarks[i].ByWriter = byWriter; isBot(remark.Author) {
			remarks[i].BotLogins = []string{remark.Author}
		}
	}
	return remarks, nil
}

// isBot goes by the login, since Gitea does not say which accounts are bots.
func isBot(login string) bool {
	last := login[strings.LastIndexAny(login, "-_.")+1:]
	return strings.EqualFold(last, "bot") || login == "gitea-actions" || login == "forgejo-actions"
}

func (c *Client) ResolvedThreads(ctx context.Context, number int) (resolved []string, _ error) {
	_, threads, err := c.reviews(ctx, number)
	for _, t := range threads {
		if t.isResolved() {
			resolved = append(resolved, t.id())
		}
	}
	return resolved, err
}

// Reply answers a thread with a review of its line. That would publish a review which the login's owner is still writing, so
// then the answer goes to the conversation.
func (c *Client) Reply(ctx context.Context, number int, id string, body secret.Masked) error {
	if id == "" {
		return c.AddComment(ctx, strconv.Itoa(number), body)
	}
	reviews, threads, err := c.reviews(ctx, number)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(threads, func(t thread) bool { return t.id() == id })
	if i < 0 || slices.ContainsFunc(reviews, func(r *sdk.PullReview) bool { return r.State == sdk.ReviewStatePending }) {
		return c.Reply(ctx, number, "", body)
	}
	first := threads[i][0]
	_, err = result(c.api(ctx).CreatePullReview(c.owner, c.name, int64(number), sdk.CreatePullReviewOptions{
		State:    sdk.ReviewStateComment,
		Comments: []sdk.CreatePullReviewComment{{Path: first.Path, Body: string(body), NewLineNum: int64(first.LineNum), OldLineNum: int64(first.OldLineNum)}},
	}))
	return err
}
