package app

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/worktree/github"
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
		issue, err := briefOf(ctx, hub, found)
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

// briefOf reads the comments of those who can write to the repository.
func briefOf(ctx context.Context, hub *github.Client, found github.Issue) (briefs.Issue, error) {
	issue := briefs.Issue{Number: found.Number, URL: found.URL, Title: found.Title, Body: found.Body}
	canWrite, err := hub.CanWrite(ctx, found.Author.Login)
	issue.NeedsHuman = !canWrite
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

func isFromIssue(w *ledger.Worker) bool {
	_, _, isIssue := github.ParseIssueURL(w.Spec.Source)
	return isIssue
}

// labelledIssues is the source of the open issues that have the run's label.
func labelledIssues(o RunOptions) source {
	l := &issueList{options: o, seenOpen: map[string]time.Time{}, refused: map[string]string{}}
	return source{interval: o.Poll, isAlwaysWatched: true, take: l.take}
}

type issueList struct {
	options  RunOptions
	hasBegun bool
	seenOpen map[string]time.Time // by URL, when an issue that the list lacks was found to be open
	refused  map[string]string    // by URL, the text of an issue that pre-flight refused
}

func (l *issueList) take(ctx context.Context, a *App) ([]*ledger.Worker, error) {
	open, err := l.options.hub.OpenIssues(ctx, l.options.Label)
	if err != nil {
		return nil, err
	}
	all, err := a.Ledger.List()
	if err != nil {
		return nil, err
	}
	bySource := map[string][]*ledger.Worker{}
	for _, w := range all {
		isRepeated := l.options.Again && !l.hasBegun && w.Pruned()
		if isFromIssue(w) && !isRepeated {
			bySource[w.Spec.Source] = append(bySource[w.Spec.Source], w)
		}
	}
	var workers []*ledger.Worker
	var unworked []github.Issue
	for _, issue := range open {
		if len(bySource[issue.URL]) == 0 {
			unworked = append(unworked, issue)
		}
		for _, w := range bySource[issue.URL] {
			if !w.Pruned() && w.ChildOf(a.Caller) {
				workers = append(workers, w)
			}
		}
		delete(bySource, issue.URL)
	}
	stopErr := l.stopIfClosed(ctx, a, bySource)
	if l.hasBegun && !l.options.Watch {
		return nil, stopErr
	}
	if !l.hasBegun && len(open) == 0 {
		a.Notify.Warnf("no open issue has the label %q", l.options.Label)
	}
	created, err := l.dispatch(ctx, a, unworked)
	l.hasBegun = true
	return append(workers, created...), errors.Join(stopErr, err)
}

// dispatch creates the issues' workers. An issue that is refused, as for its size, does not keep back the others.
func (l *issueList) dispatch(ctx context.Context, a *App, unworked []github.Issue) ([]*ledger.Worker, error) {
	o := l.options.dispatchOptions()
	o.Paths, o.again = nil, true
	for _, found := range unworked[:min(len(unworked), briefs.MaxWave)] {
		if text, wasRefused := l.refused[found.URL]; wasRefused && text == found.Body {
			continue
		}
		issue, err := briefOf(ctx, l.options.hub, found)
		if err != nil {
			return nil, err
		}
		o.Issues = append(o.Issues, issue)
	}
	if len(o.Issues) == 0 {
		return nil, nil
	}
	workers, err := a.Dispatch(ctx, o)
	refused, isRefusal := errors.AsType[*briefs.PreflightError](err)
	if !isRefusal {
		return workers, err
	}
	rest := slices.DeleteFunc(slices.Clone(o.Issues), func(i briefs.Issue) bool { return refused.Names(i.URL) })
	if len(rest) == len(o.Issues) || (len(rest) == 0 && !l.hasBegun) {
		return workers, err
	}
	a.Notify.Warnf("%s", apperr.Text(err))
	for _, issue := range o.Issues {
		if refused.Names(issue.URL) {
			l.refused[issue.URL] = issue.Body
		}
	}
	if o.Issues = rest; len(rest) == 0 {
		return nil, nil
	}
	return a.Dispatch(ctx, o)
}

// stopIfClosed stops the workers whose issues have been closed. It gets those whose issues the list lacks, which may
// also have lost the label or never had it.
func (l *issueList) stopIfClosed(ctx context.Context, a *App, bySource map[string][]*ledger.Worker) error {
	const pollsBetweenLooks = 20
	for url, workers := range bySource {
		workers = slices.DeleteFunc(workers, func(w *ledger.Worker) bool { return !w.ReservesScope() || !w.ChildOf(a.Caller) })
		number, err := l.options.hub.IssueNumber(url)
		if len(workers) == 0 || err != nil || time.Since(l.seenOpen[url]) < pollsBetweenLooks*l.options.Poll {
			continue
		}
		issue, err := l.options.hub.Issue(ctx, number)
		switch {
		case err != nil && !github.IsNotFound(err):
			return err
		case err == nil && issue.IsOpen():
			l.seenOpen[url] = time.Now()
			continue
		}
		var names []string
		for _, w := range workers {
			names = append(names, w.Name)
		}
		a.Notify.Progressf("stopping %s: issue %d is closed", strings.Join(names, ", "), number)
		if _, err := a.Stop(ctx, workers, true); err != nil {
			return err
		}
	}
	return nil
}
