package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"

	"github.com/wavedeck/wavedeck/gate/forge"
)

// readIssues makes briefs of the issues that a dispatch names.
func (a *App) readIssues(ctx context.Context, names []string) (issues []briefs.Issue, err error) {
	project, err := a.Project(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		id, err := project.Tracker.IssueID(name)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(issues, func(i briefs.Issue) bool { return i.ID == id }) {
			continue
		}
		found, err := project.Tracker.Issue(ctx, id)
		if err != nil {
			return nil, err
		}
		issue, err := BriefOf(ctx, project.Tracker, found)
		if err != nil {
			return nil, err
		}
		if !found.Open {
			a.Notify.Warnf("issue %s is closed", id)
		}
		if issue.NeedsHuman {
			a.Notify.Warnf("the author of issue %s cannot write to the repository; --dry-run shows what they wrote", id)
		}
		issue.NeedsHuman = false // the caller has chosen it, and its text is read only now
		issues = append(issues, issue)
	}
	return issues, nil
}

// BriefOf reads the comments of those who can write to the repository.
func BriefOf(ctx context.Context, tracker forge.Tracker, found forge.Issue) (briefs.Issue, error) {
	issue := briefs.Issue{ID: found.ID, URL: found.URL, Title: found.Title, Body: found.Body}
	canWrite, err := tracker.CanWrite(ctx, found.Author)
	issue.ByOutsider, issue.NeedsHuman = !canWrite, !canWrite
	if err != nil || !found.HasComments {
		return issue, err
	}
	comments, err := tracker.IssueComments(ctx, found.ID)
	if err == nil {
		comments, err = forge.ByWriters(ctx, tracker, comments, nil)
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
