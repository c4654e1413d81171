package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate/forge/github"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// readIssues makes briefs of the issues that a dispatch names.
func (a *App) readIssues(ctx context.Context, names []string) (issues []briefs.Issue, err error) {
	hub, err := a.GitHub(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		number, err := hub.IssueNumber(name)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(issues, func(i briefs.Issue) bool { return i.Number == number }) {
			continue
		}
		found, err := hub.Issue(ctx, number)
		if err != nil {
			return nil, err
		}
		issue, err := BriefOf(ctx, hub, found)
		if err != nil {
			return nil, err
		}
		if !found.IsOpen() {
			a.Notify.Warnf("issue %d is closed", number)
		}
		if issue.NeedsHuman {
			a.Notify.Warnf("the author of issue %d cannot write to the repository; --dry-run shows what they wrote", number)
		}
		issue.NeedsHuman = false // the caller has chosen it, and its text is read only now
		issues = append(issues, issue)
	}
	return issues, nil
}

// BriefOf reads the comments of those who can write to the repository.
func BriefOf(ctx context.Context, hub *github.Client, found github.Issue) (briefs.Issue, error) {
	issue := briefs.Issue{Number: found.Number, URL: found.URL, Title: found.Title, Body: found.Body}
	canWrite, err := hub.CanWrite(ctx, found.Author.Login)
	issue.ByOutsider, issue.NeedsHuman = !canWrite, !canWrite
	if err != nil || found.Comments == 0 {
		return issue, err
	}
	comments, err := hub.IssueComments(ctx, found.Number)
	if err == nil {
		comments, err = hub.ByWriters(ctx, comments, nil)
	}
	for _, comment := range comments {
		issue.Comments = append(issue.Comments, briefs.Comment{Author: comment.Author, Body: comment.Body})
	}
	return issue, err
}

// TextToApprove returns what a person must see before they approve the workers. An issue's page will not do, because its
// author may have edited it since the worker was made.
func TextToApprove(workers ...*ledger.Worker) string {
	var texts strings.Builder
	for _, w := range workers {
		if w.Spec.IssueURL != "" {
			fmt.Fprintf(&texts, "── %s ──\n%s\n", w.Name, w.Goal())
		}
	}
	return texts.String()
}

// IsFromIssue reports whether the worker's brief was made from an issue.
func IsFromIssue(w *ledger.Worker) bool {
	_, _, isIssue := github.ParseIssueURL(w.Spec.Source)
	return isIssue
}
