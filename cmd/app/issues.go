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
func (a *App) readIssues(ctx context.Context, tracker forge.Tracker, names []string) (issues []briefs.Issue, err error) {
	for _, name := range names {
		id, err := tracker.IssueID(name)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(issues, func(i briefs.Issue) bool { return i.ID == id }) {
			continue
		}
		found, err := tracker.Issue(ctx, id)
		if err != nil {
			return nil, err
		}
		thread, err := forge.ReadThread(ctx, tracker, found, "") // the caller has chosen it, and it is read only now
		if err != nil {
			return nil, err
		}
		if !found.Open {
			a.Notify.Warnf("issue %s is closed", id)
		}
		if thread.ByOutsider {
			a.Notify.Warnf("the author of issue %s cannot write to the repository; --dry-run shows what they wrote", id)
		}
		issues = append(issues, BriefOf(thread))
	}
	return issues, nil
}

// BriefOf puts an issue into the words that its worker gets.
func BriefOf(t forge.Thread) briefs.Issue {
	own := briefs.IssueText(t.Title, t.Body, t.ByOutsider)
	own.Waits = t.TextWaits
	issue := briefs.Issue{
		ID: t.ID, URL: t.URL, Title: t.Title, Parts: []briefs.IssuePart{own}, ByOutsider: t.ByOutsider, NeedsHuman: !t.IsApproved,
	}
	if t.Parent != nil {
		issue.Parts = append(issue.Parts, briefs.IssueParent(t.Parent.Title, t.Parent.Body))
	}
	notices := t.Notices
	for _, reply := range t.Replies {
		for ; len(notices) > 0 && t.Place(notices[0]) < t.Place(reply.Comment); notices = notices[1:] {
			issue.Parts = append(issue.Parts, briefs.IssueNotice(notices[0].Key, notices[0].Body))
		}
		part := briefs.IssueComment(reply.Key, reply.Author, reply.Body, reply.ByOutsider)
		part.Waits = reply.Waits
		issue.Parts = append(issue.Parts, part)
	}
	return issue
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
