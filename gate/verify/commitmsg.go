package verify

import (
	"context"
	"regexp"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/worktree"
)

// A Drafter returns the message that the work which v checks would land with, on the commit parent.
type Drafter func(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *worker.Verdict, parent string) (string, error)

// draftMessage returns the message for the commit-msg hook, or "" if there is nothing to ask it.
func (e *verifier) draftMessage(ctx context.Context) (string, error) {
	if e.draft == nil || len(e.changes) == 0 || !e.runsHook(worktree.CommitMsg) {
		return "", nil
	}
	return e.draft(ctx, e.repo, e.w, &e.verdict, e.onto)
}

func (e *verifier) messageKey(message string) string {
	return e.hookKey(worktree.CommitMsg, e.verdict.Tree, message)
}

// keptApproval returns the message as the hook left it, or "" if the hook has not passed it.
func (e *verifier) keptApproval(message string) string {
	if kept := e.w.KeptVerdict(e.messageKey(message)); kept != nil && !e.again {
		return kept.Output
	}
	return ""
}

// messageStep checks the message. It is no part of a kept verdict, so a better message does not run the checks again.
func (e *verifier) messageStep(ctx context.Context) (stepResult, error) {
	_, f, err := e.askCommitMsg(ctx, e.message)
	if err != nil || f == nil {
		return stepResult{result: worker.Pass, detail: "the hook accepts the message"}, err
	}
	onBase, err := e.baseMessageRuns(ctx)
	if err != nil {
		return stepResult{}, err
	}
	found, err := e.blame(ctx, f, onBase...)
	if found.result == worker.Fail {
		title, _, _ := strings.Cut(e.message, "\n")
		found.detail += "\nit refused the commit message " + text.Quote(title) +
			"\nthe note of the next report becomes the message, so report done again with a better one as --note; no commit is needed"
	}
	return found, err
}

// askCommitMsg returns the message as the hook leaves it. It runs the hook only if that has not answered yet.
func (e *verifier) askCommitMsg(ctx context.Context, message string) (edited string, f *failure, err error) {
	if approved := e.keptApproval(message); approved != "" {
		return approved, nil, nil
	}
	if f = e.messageRefusal; f == nil && e.editedMessage == "" {
		f, err = e.runHookAlone(ctx, machine.Check{
			Tree: e.verdict.Merged, Title: "the commit message", HookCalls: machine.HookCalls{Message: message},
		})
	}
	if err != nil || f != nil {
		return "", f, err
	}
	if isBlank(e.editedMessage) {
		return "", &failure{FailedCommand: machine.FailedCommand{Hook: worktree.CommitMsg, Ending: "it left the message empty"}}, nil
	}
	kept := &worker.Verdict{Key: e.messageKey(message), Result: worker.Pass, Output: e.editedMessage}
	return e.editedMessage, nil, e.w.KeepVerdict(kept)
}

// baseMessageRuns ask the hook about the base's last few messages, and about one in the commonest form. All may be
// against the hook's rules, so they are tried only if it takes no argument, or has refused the worker's second try too.
func (e *verifier) baseMessageRuns(ctx context.Context) (runs []*machine.Check, err error) {
	const usesArgument = `(?i)\$\{?[1@*]|argv|args|COMMIT_EDITMSG|--edit`
	hook := e.hooks.ByName[worktree.CommitMsg]
	readsMessage := len(hook.Configured) > 0 || regexp.MustCompile(usesArgument).MatchString(hook.Text)
	if readsMessage && e.w.MessageRefusedIn() == 0 {
		return nil, nil
	}
	messages, err := e.repo.LastMessages(ctx, e.onto, 3)
	for _, message := range append(messages, "fix: correct a typo") {
		runs = append(runs, &machine.Check{HookCalls: machine.HookCalls{Message: message + "\n"}})
	}
	return runs, err
}

// CommitMessage gives a message to the user's commit-msg hook, if there is one to run. The hook sees the tree that v
// checked, staged on parent. It returns the message as the hook left it.
func CommitMessage(ctx context.Context, w *ledger.Worker, v *worker.Verdict, parent, message string) (string, error) {
	e, err := newVerifier(ctx, w, Options{})
	if err != nil || !e.runsHook(worktree.CommitMsg) {
		return message, err
	}
	lock, err := lockVerify(ctx, w)
	if err != nil {
		return "", err
	}
	defer lock.Unlock()
	e.verdict, e.onto = *v, parent
	edited, f, err := e.askCommitMsg(ctx, message)
	if err != nil || f == nil {
		return edited, err
	}
	return "", apperr.Errorf("the commit of %q is %w: %s", w.Name, ErrRejected, text.EscapeLines(f.String())).
		WithHint(`give it another message with "wavedeck land %s -m TEXT", or skip the hooks with --no-hooks`, w.Name)
}
