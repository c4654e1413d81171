package tui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/gate/prune"
	"github.com/wavedeck/wavedeck/internal/notice"
)

func (m *model) openShell(r row) tea.Cmd {
	return m.suspendFor(func(in, out *os.File) error {
		ctx, cancel := context.WithCancel(m.backend.ctx)
		defer cancel()
		a, err := m.backend.open(r.Ledger)
		if err != nil {
			return err
		}
		shell, err := a.Exec(ctx, r.Worker, nil, true)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "This shell is in the worktree of %s. Exit it to go back to the dashboard.\n", r.Name)
		err = runOnTerminal(shell, in, out)
		if _, exited := errors.AsType[*exec.ExitError](err); exited {
			return nil // A shell exits with the status of the person's last command.
		}
		return err
	}, showAnyError)
}

func (m *model) editWorktree(r row) tea.Cmd {
	return m.suspendFor(func(in, out *os.File) (err error) {
		editor := exec.Command("sh", "-c", editorSetting()+` "$1"`, "sh", ".") // It is a shell command, as in git.
		a, err := m.backend.open(r.Ledger)
		if err != nil {
			return err
		}
		if editor.Dir, err = a.Path(r.Worker); err != nil {
			return err
		}
		if err := runOnTerminal(editor, in, out); err != nil {
			return fmt.Errorf("%s: %w", editor, err)
		}
		return nil
	}, showAnyError)
}

// prune starts with a dry run, so that the question can say what becomes of the ignored files.
func (m *model) prune(r row) tea.Cmd {
	return m.startAction(r.Ledger, "pruning "+r.Name, func(call Repository) (string, error) {
		dryRun, warnings := m.backend.newCall(call)
		plan, err := pruneOne(m.backend.ctx, dryRun, r, false)
		if err != nil {
			return "", err
		}
		question := notice.Question{Text: "Remove the worktree and branch of " + r.fullName() + "?", YesNo: true}
		question.Details = joinNonEmpty("\n\n", warnings(), strings.Join(plan.Lines(), "\n"))
		if _, err := m.backend.ask(question); err != nil {
			return "kept " + r.Name, nil //nolint:nilerr // the person said no
		}
		removal, err := pruneOne(m.backend.ctx, call, r, true)
		outcome := "pruned " + r.Name
		if removal.SavedIn != "" {
			outcome += "; its ignored files are kept in " + removal.SavedIn
		}
		return outcome, err
	})
}

// pruneOne returns an error if the worker is kept.
func pruneOne(ctx context.Context, call Repository, r row, apply bool) (prune.Removal, error) {
	result, err := call.PruneOne(ctx, r.Load(), apply)
	if err != nil {
		return prune.Removal{}, err
	}
	for _, kept := range result.Kept {
		if kept.Name == r.Name {
			return prune.Removal{}, fmt.Errorf("%s is kept: %s", r.Name, kept.Reason)
		}
	}
	for _, removal := range result.Removed {
		if removal.Name == r.Name {
			return removal, nil
		}
	}
	return prune.Removal{}, fmt.Errorf("%s has been pruned already", r.Name)
}
