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
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/pane"
)

func (m *model) attach(r row) tea.Cmd {
	attach := func(in, out *os.File) error {
		a, err := m.backend.open(r.Ledger)
		if err != nil {
			return err
		}
		return a.Attach(m.backend.ctx, r.Worker, in, out)
	}
	return m.suspendFor(attach, func(m *model, err error) tea.Cmd {
		if errors.Is(err, pane.ErrEnded) {
			// Keys meant for the agent may still be coming.
			return tea.Batch(m.ignoreKeysBriefly(), m.showResult(r.Name+" has ended"))
		}
		return m.showError(err)
	})
}

func (m *model) stop(r row) tea.Cmd {
	return m.confirm(fmt.Sprintf("Stop %s (%s)? Its worktree is kept.", r.fullName(), r.state), func(m *model) tea.Cmd {
		return m.startAction(r.Ledger, "stopping "+r.Name, func(call Repository) (string, error) {
			_, err := call.Stop(m.backend.ctx, []*ledger.Worker{r.Load()}, true)
			return "stopped " + r.Name, err
		})
	})
}

func (m *model) handBackConflict(r row) tea.Cmd {
	question := fmt.Sprintf("Merge %s into %s, and have it resolve any conflict?", baseName(r), r.Name)
	return m.confirm(question, func(m *model) tea.Cmd {
		return m.startAction(r.Ledger, "merging into "+r.Name, func(call Repository) (string, error) {
			_, err := call.Reply(m.backend.ctx, r.Load(), "", true)
			return "merged " + baseName(r) + " into " + r.Name, err
		})
	})
}

func hasConflict(_ *model, r row) bool { return r.state == worker.Rejected && r.Verdict().Conflicts() }

// quit asks first if it would interrupt a job or lose text.
func (m *model) quit(row) tea.Cmd {
	quit := func(*model) tea.Cmd { return tea.Quit }
	switch {
	case len(m.jobs) > 0:
		return m.confirm("Still "+m.jobs[0].label+". Quit anyway?", quit)
	case m.hasUnsentText():
		return m.confirm("You have text that was not sent. Quit anyway?", quit)
	}
	return tea.Quit
}

func (m *model) hasUnsentText() bool {
	for _, reply := range m.replies {
		if reply.message.text() != "" {
			return true
		}
	}
	return m.form != nil && m.form.goal.text() != ""
}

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
	}, (*model).showError)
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
	}, (*model).showError)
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
	result, err := call.Prune(ctx, []*ledger.Worker{r.Load()}, prune.Options{Apply: apply})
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
