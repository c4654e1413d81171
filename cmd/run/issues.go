package run

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// labelledIssues is the source of the open issues that have the run's label.
func labelledIssues(o Options) source {
	l := &issueList{options: o, seenOpen: map[string]time.Time{}, refused: map[string]string{}, wasListed: map[string]bool{}}
	l.wasEdited = map[int]bool{}
	return source{interval: o.Poll, isAlwaysWatched: true, take: l.take}
}

type issueList struct {
	options   Options
	hasBegun  bool
	wasListed map[string]bool      // by URL
	wasEdited map[int]bool         // by worker; see isEditedSince
	seenOpen  map[string]time.Time // by URL, when an issue that the list lacks was found to be open
	refused   map[string]string    // by URL, the text of an issue that was passed over
}

func (l *issueList) take(ctx context.Context, a *app.App) ([]*ledger.Worker, error) {
	open, err := l.options.project.Tracker.OpenIssues(ctx, l.options.Label)
	if err != nil {
		return nil, err
	}
	all, err := l.workersOf(a, open)
	if err != nil {
		return nil, err
	}
	bySource := map[string][]*ledger.Worker{}
	for _, w := range all {
		if w.Spec.IsFromIssue() {
			bySource[w.Spec.Source] = append(bySource[w.Spec.Source], w)
		}
	}
	var workers []*ledger.Worker
	var unworked []forge.Issue
	for _, issue := range open {
		if len(bySource[issue.URL]) == 0 {
			unworked = append(unworked, issue)
		}
		for _, w := range bySource[issue.URL] {
			if w.Pruned() || !w.ChildOf(a.Caller) || l.isEditedSince(a, w, issue) {
				continue
			}
			workers = append(workers, w)
			if w.StopReason == worker.IssueWithdrawn {
				a.Notify.WarnOf(takeBack(ctx, a, w))
			}
		}
		l.wasListed[issue.URL] = true
		delete(bySource, issue.URL)
	}
	stopErr := l.stopWithdrawn(ctx, a, bySource)
	if !l.hasBegun {
		a.Notify.WarnOf(stopErr) // it is tried again at the next poll, and must not keep the run from beginning
		stopErr = nil
	} else if !l.options.Watch {
		return nil, stopErr
	}
	if !l.hasBegun && len(open) == 0 {
		a.Notify.Warnf("no open issue has the label %q", l.options.Label)
	}
	created, err := l.dispatch(ctx, a, unworked)
	l.hasBegun = true
	return append(workers, created...), errors.Join(stopErr, err)
}

// isEditedSince reports whether --yes does not cover an outsider's issue, because it was edited between the making of its
// worker and this run. The person may have read either text. An edit during the run comes after their approval.
func (l *issueList) isEditedSince(a *app.App, w *ledger.Worker, now forge.Issue) bool {
	if !l.hasBegun && l.options.Yes && w.Spec.ForOutsider && w.State() == worker.Waiting &&
		!(briefs.Issue{Title: now.Title, Body: now.Body, ByOutsider: true}).IsIn(w.Goal()) {
		l.wasEdited[w.Number] = true
		a.Notify.Warnf(`skipping issue %s: it was edited after its worker was made; to take it as it is now, `+
			`run "wavedeck prune %s --discard --apply", and pass --again`, now.ID, w.Name)
	}
	return l.wasEdited[w.Number]
}

// workersOf reads the workers that are not pruned, and the pruned ones of the issues.
func (l *issueList) workersOf(a *app.App, issues []forge.Issue) ([]*ledger.Worker, error) {
	workers, err := a.Ledger.ListUnpruned()
	if err != nil || (l.options.Again && !l.hasBegun) {
		return workers, err
	}
	var keys []string
	for _, issue := range issues {
		keys = append(keys, ledger.SourceKey(issue.URL))
	}
	pruned, err := a.Ledger.ListPruned(keys...)
	return append(pruned, workers...), err
}

// dispatch creates the issues' workers. An issue that is refused, as for its size, does not keep back the others.
func (l *issueList) dispatch(ctx context.Context, a *app.App, unworked []forge.Issue) ([]*ledger.Worker, error) {
	o := l.options.dispatchOptions()
	o.Paths, o.Again = nil, true
	unworked = slices.DeleteFunc(unworked, func(found forge.Issue) bool {
		text, wasRefused := l.refused[found.URL]
		return wasRefused && text == found.Body
	})
	if len(unworked) == 0 {
		return nil, nil
	}
	pulls, err := l.options.project.Forge.OpenPulls(ctx)
	if err != nil {
		return nil, err
	}
	for _, found := range unworked[:min(len(unworked), briefs.MaxWave)] {
		closes := l.options.project.Tracker.Closes(found.ID)
		// A wavedeck in another clone may have taken it.
		if i := slices.IndexFunc(pulls, func(p forge.Pull) bool { return land.IsFor(p, closes) }); i >= 0 {
			a.Notify.Progressf("skipping issue %s: pull request #%d is open for it", found.ID, pulls[i].Number)
			l.refused[found.URL] = found.Body
			continue
		}
		issue, err := app.BriefOf(ctx, l.options.project.Tracker, found)
		if err != nil {
			return nil, err
		}
		if issue.NeedsHuman {
			a.Notify.Warnf("issue %s is by %q, who cannot write to the repository; read it before you approve it: %s",
				found.ID, found.Author, found.URL)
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
