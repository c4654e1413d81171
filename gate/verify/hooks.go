package verify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/worktree"
)

// This file runs the user's git hooks in a check's checkout, on whichever machine that is. precommit.go, commitmsg.go and
// pushed.go decide what their results mean.

// hookState is the part of a verifier that concerns the hooks.
type hookState struct {
	hooks        worktree.Hooks
	skippedHooks []string
	again        bool // their kept answers do not count

	rewrites     int // how often pre-commit has rewritten the work before this pass through the steps
	wasRewritten bool

	draft          Drafter
	message        string // for commit-msg; "" if that is not asked
	editedMessage  string // as it left that, if it passed
	messageRefusal *failure
}

// findHooks finds the user's hooks, unless the settings turn them off.
func (e *verifier) findHooks(ctx context.Context, skip []string) (err error) {
	if e.settings.NoHooks {
		return nil
	}
	e.hooks, err = e.repo.Hooks(ctx, e.w.Ledger.Checkout)
	e.skippedHooks = skip
	return err
}

func (e *verifier) runsHook(name string) bool {
	return e.hooks.Has(name) && !slices.Contains(e.skippedHooks, name)
}

// hookKey names the kept answer of a hook, as it now is, about the worker's snapshot.
func (e *verifier) hookKey(name string, about ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", append(about, e.hooks.ByName[name].Text)))
	return fmt.Sprintf("%s-%x", name, sum[:12])
}

// A hookRunner runs a hook's command at the top of the checkout.
type hookRunner func(name, command string) (*failure, error)

// runPreCommit runs the hook with commit's change staged. If the hook rewrites the change, that counts as a failure,
// because this checkout no longer has what is to be checked.
func (e *verifier) runPreCommit(ctx context.Context, commit, tree string, run hookRunner) (*failure, error) {
	dir := e.checkDir
	if err := e.repo.SetHead(ctx, dir, e.onto); err != nil {
		return nil, err
	}
	before, err := e.repo.Capture(ctx, dir)
	if err != nil {
		return nil, err
	}
	command := e.hooks.Command(worktree.PreCommit, os.DevNull)
	f, err := run(worktree.PreCommit, command)
	if err != nil {
		return nil, err
	}
	after, err := e.repo.Capture(ctx, dir)
	if err != nil {
		return nil, err
	}
	staged, err := e.repo.Staged(ctx, dir)
	if err != nil {
		return nil, err
	}
	rewritten, err := e.rewrittenTree(ctx, tree, staged, before.Tree, after.Tree)
	if err != nil {
		return nil, err
	}
	if rewritten != tree {
		if f == nil {
			f = &failure{FailedCommand: machine.FailedCommand{Hook: worktree.PreCommit, Ending: onlyRewrote}}
		}
		f.Patch, err = e.repo.Patch(ctx, tree, rewritten)
	}
	if f != nil {
		return f, err
	}
	if staged != tree || after.Tree != before.Tree { // the checks must not see what will not land
		if f, err := e.undoHook(ctx, worktree.PreCommit, tree, before.Tree, run); err != nil || f != nil {
			return f, err
		}
	}
	if f, err := e.runWithBaseRules(ctx, worktree.PreCommit, command, tree, run); err != nil || f != nil {
		return f, err
	}
	return nil, e.repo.SetHead(ctx, dir, commit)
}

// undoHook gives the checkout the index and the files that it had before a hook ran.
func (e *verifier) undoHook(ctx context.Context, name, staged, files string, run hookRunner) (*failure, error) {
	// This is a command, because a sandbox has an index of its own.
	if f, err := run(name, "git read-tree "+staged); err != nil || f != nil {
		return f, err
	}
	now, err := e.repo.Capture(ctx, e.checkDir)
	if err == nil {
		err = e.repo.RewriteFiles(ctx, e.checkDir, now.Tree, files)
	}
	if err != nil {
		return nil, err
	}
	return run(name, "git update-index -q --refresh")
}

// rewrittenTree is tree with a hook's edits to the files that the work changes. It has the other files that the hook
// has written and staged too, if the worker may change them. Before and after are captures of the checkout.
func (e *verifier) rewrittenTree(ctx context.Context, tree, staged, before, after string) (string, error) {
	if before == after && staged == tree {
		return tree, nil
	}
	work, errWork := e.repo.Changes(ctx, e.onto, tree)
	edits, errEdits := e.repo.Changes(ctx, before, after)
	added, errAdded := e.repo.Changes(ctx, tree, staged)
	if err := cmp.Or(errWork, errEdits, errAdded); err != nil {
		return "", err
	}
	own, edited, scripts := worktree.Paths(work), worktree.Paths(edits), e.scripts()
	added = slices.DeleteFunc(added, func(c worktree.Change) bool {
		return !slices.Contains(own, c.Path) && (!slices.Contains(edited, c.Path) || e.whyOutOfScope(c, scripts) != "")
	})
	edits = slices.DeleteFunc(edits, func(c worktree.Change) bool { return !slices.Contains(own, c.Path) })
	return e.repo.Overlay(ctx, tree, append(added, edits...))
}

func (e *verifier) hookInput() string { return filepath.Join(e.scratch(), "COMMIT_EDITMSG") }

// writeHookInput makes a new file, because a sandbox may have left a link in its place.
func (e *verifier) writeHookInput(content string) error {
	_ = os.Remove(e.hookInput())
	file, err := os.OpenFile(e.hookInput(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.WriteString(content)
	return err
}

// runLastHooks runs the hooks that follow the checks. Nothing that they do to the checkout's files is used.
func (e *verifier) runLastHooks(ctx context.Context, asked machine.Check, run hookRunner) (*failure, error) {
	if push := asked.HookCalls.Push; push.Commit != "" {
		if err := e.writeHookInput(fmt.Sprintln("HEAD", push.Commit, push.Ref, push.Old)); err != nil {
			return nil, err
		}
		command := e.hooks.Command(worktree.PrePush, e.hookInput(), push.Remote, push.URL)
		if f, err := run(worktree.PrePush, command); err != nil || f != nil {
			return f, err
		}
		return e.runWithBaseRules(ctx, worktree.PrePush, command, asked.Tree, run)
	}
	if asked.HookCalls.Message == "" {
		return nil, nil
	}
	if err := e.repo.SetHead(ctx, e.checkDir, e.onto); err != nil {
		return nil, err
	}
	if err := e.writeHookInput(asked.HookCalls.Message); err != nil {
		return nil, err
	}
	command := e.hooks.Command(worktree.CommitMsg, os.DevNull, e.hookInput())
	if f, err := run(worktree.CommitMsg, command); err != nil || f != nil {
		return f, err
	}
	edited, err := sandbox.OpenFile(filepath.Split(e.hookInput()))
	if err != nil {
		return nil, err
	}
	defer edited.Close()
	message, err := text.Read(edited, text.MaxMessage, "a commit message")
	if err != nil {
		return nil, err
	}
	if f, err := e.runWithBaseRules(ctx, worktree.CommitMsg, command, asked.Tree, run); err != nil || f != nil {
		return f, err
	}
	e.editedMessage = message
	return nil, nil
}

// runHookAlone runs the setup and a hook, and no check.
func (e *verifier) runHookAlone(ctx context.Context, run machine.Check) (*failure, error) {
	alone := *e
	alone.checks = nil
	f, err := alone.runChecks(ctx, run)
	e.editedMessage = alone.editedMessage
	return f, err
}

// blame says whose fault a hook's failure is. Each of onBase asks the hook about the base without the work. If it fails
// in all, it is broken.
func (e *verifier) blame(ctx context.Context, f *failure, onBase ...*machine.Check) (stepResult, error) {
	const (
		wantsTerminal = `(?i)/dev/tty.*(no such device|not configured)|(no such device|not configured|ENXIO).*/dev/tty` +
			`|not a (tty|terminal)|inappropriate ioctl`
		cannotStart = `^exit status 12[67]$`
		// lint-staged and lefthook exit 1, whatever became of their commands.
		lacksProgram = `(?m)\[ENOENT\]|spawn \S+ ENOENT|^exit status 127$`
	)
	matches := func(pattern, s string) bool { return regexp.MustCompile(pattern).MatchString(s) }
	why := ""
	switch {
	case !f.blamesWork():
		return resultf(worker.Inconclusive, "%s", f)
	case matches(wantsTerminal, f.output):
		why = "it wants a terminal"
	case matches(cannotStart, f.Ending) || matches(lacksProgram, f.output):
		why = "it needs a program that setup did not install"
	default:
		for _, run := range onBase {
			run.Tree, run.Title = e.verdict.Onto, "the "+f.Hook+" hook, on the base"
			baseFailure, err := e.runHookAlone(ctx, *run)
			if err != nil {
				return stepResult{}, err
			}
			if baseFailure == nil || baseFailure.Hook == "" || baseFailure.onlyRewrote() {
				return resultf(worker.Fail, "%s", f)
			}
			why = "it fails on the base too"
		}
	}
	if why == "" {
		return resultf(worker.Fail, "%s", f)
	}
	headline, output, _ := strings.Cut(f.String(), "\n")
	return resultf(worker.Inconclusive, "%s", strings.TrimSpace(headline+"; "+why+"\n"+output))
}

// onlyRewrote reports whether a hook passed, but rewrote the work.
func (f *failure) onlyRewrote() bool { return len(f.Patch) > 0 && f.Ending == onlyRewrote }

const onlyRewrote = "it rewrote files"
