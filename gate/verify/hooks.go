package verify

import (
	"context"
	"path/filepath"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/worktree"
)

// A hook is one of the repository's commit hooks, to be run in a check's checkout.
type hook struct {
	name    string
	command string
	// parent is the commit that the checkout's tree is staged on while the hook runs.
	parent string
	// passed, if set, is called while the checkout and the scratch folder still exist.
	passed func() error
}

// preCommit returns the pre-commit hook, or nil if there is none to run.
func (e *verifier) preCommit(parent string) *hook {
	if !e.hooks.Has(worktree.PreCommit) {
		return nil
	}
	return &hook{name: worktree.PreCommit, command: e.hooks.Command(worktree.PreCommit), parent: parent}
}

// runHook runs a hook as "git commit" would, on a checkout that is at commit. A hook that changes a file has failed.
func (e *verifier) runHook(ctx context.Context, h *hook, commit string, run func(string) (*failure, error)) (*failure, error) {
	dir := e.w.CheckDir()
	if err := e.repo.SetHead(ctx, dir, h.parent); err != nil {
		return nil, err
	}
	before, err := e.repo.Capture(ctx, dir)
	if err != nil {
		return nil, err
	}
	f, err := run(h.command)
	if err != nil {
		return nil, err
	}
	if f != nil {
		f.hook = h.name
		return f, nil
	}
	after, err := e.repo.Capture(ctx, dir)
	if err != nil {
		return nil, err
	}
	if after.Tree != before.Tree {
		changed, err := e.repo.Changes(ctx, before.Tree, after.Tree)
		return &failure{hook: h.name, ending: "it changed " + text.QuoteList(paths(changed))}, err
	}
	if h.passed != nil {
		if err := h.passed(); err != nil {
			return nil, err
		}
	}
	return nil, e.repo.SetHead(ctx, dir, commit)
}

// CommitMessage gives a message to the repository's commit-msg hook, if the settings say to run hooks. The hook runs on
// the tree that v checked, staged on parent. It returns the message as the hook left it.
func CommitMessage(ctx context.Context, w *ledger.Worker, v *ledger.Verdict, parent, message string) (string, error) {
	e, err := newVerifier(ctx, w, Options{})
	if err != nil || !e.hooks.Has(worktree.CommitMsg) {
		return message, err
	}
	lock, err := lockVerify(ctx, w)
	if err != nil {
		return "", err
	}
	defer lock.Unlock()
	file := filepath.Join(e.scratch(), "COMMIT_EDITMSG")
	commitMsg := &hook{name: worktree.CommitMsg, command: e.hooks.Command(worktree.CommitMsg, file), parent: parent}
	commitMsg.passed = func() error {
		edited, err := sandbox.OpenFile(filepath.Split(file))
		if err != nil {
			return err
		}
		defer edited.Close()
		message, err = text.Read(edited, text.MaxMessage, "a commit message")
		return err
	}
	e.onto, e.checks = parent, nil
	f, err := e.runChecks(ctx, checkRun{
		tree: v.Merged, title: "the commit message", hook: commitMsg, scratchFiles: map[string][]byte{file: []byte(message)},
	})
	if err != nil || f == nil {
		return message, err
	}
	return "", apperr.Errorf("the commit of %q is %w: %s", w.Name, ErrRejected, text.EscapeLines(f.String())).
		WithHint(`give it another message with "wavedeck land %s -m TEXT", or with --edit`, w.Name)
}
