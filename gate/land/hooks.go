package land

import (
	"context"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/worktree"
)

// DraftMessage is a verify.Drafter. It returns what the commit-msg hook is given if the user gives no message.
func DraftMessage(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *worker.Verdict, parent string) (string, error) {
	passed := *v
	passed.Result = worker.Pass // the trailer for unchecked work is added after the hook
	return commitMessage(ctx, repo, w, &passed, parent, &Options{NoHooks: true})
}

// hookedMessage returns a message as the commit-msg hook leaves it. wavedeck's trailer stays, because a landing is
// found by it.
func hookedMessage(
	ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *worker.Verdict, parent, message string,
) (string, error) {
	edited, err := verify.CommitMessage(ctx, w, v, parent, message)
	if err != nil || edited == message {
		return message, err
	}
	secrets, err := secretsToMask(ctx, repo, w, v, edited)
	return withTrailers(cleanMessage(string(secrets.Mask(edited))), []string{changes.WorkerTrailer + w.Name}), err
}

// workersMessage is the message for a landing or a push to which the user gives none.
func workersMessage(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *worker.Verdict, parent string) (string, error) {
	if better, err := betterMessage(ctx, repo, w, v, parent); err != nil {
		return "", err
	} else if better != "" {
		return messageParts{title: w.Spec.Title, commits: []string{better}}.messageFor(ctx, repo, w, v)
	}
	if w.Pushed.LastPush() != nil {
		return followUpMessage(ctx, repo, w, v, parent)
	}
	return defaultMessage(ctx, repo, w, v, parent)
}

// betterMessage returns the worker's answer to the commit-msg hook's last refusal, if any. That is the message of its
// newest commit since, or else the note of its next report.
func betterMessage(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *worker.Verdict, parent string) (string, error) {
	round := w.MessageRefusedIn()
	if round == 0 {
		return "", nil
	}
	own, err := changes.OwnCommits(ctx, repo, w, v.Commit, parent)
	if err != nil {
		return "", err
	}
	if len(own) > 0 {
		newest := own[len(own)-1]
		if isOld, err := repo.Contains(ctx, w.Rounds[round-1].Verdict.Commit, newest.ID); err != nil || !isOld {
			return cleanMessage(newest.Message), err
		}
	}
	for _, report := range slices.Backward(w.FinalsOf(round + 1)) {
		if note := cleanMessage(report.Note); report.Status == worker.StatusDone && note != "" {
			title, body, _ := strings.Cut(note, "\n")
			return strings.TrimSpace(asTitle(title) + "\n\n" + asProse(strings.TrimSpace(body))), nil
		}
	}
	return "", nil
}
