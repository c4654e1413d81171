package inbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/shell"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// hookTimeout is how long the on-event command may run for one event.
const hookTimeout = 10 * time.Second

// Announce runs the on-event command, in the main checkout, for each event of the worker that the command has not had.
// Any process that notices an event may call it. An event is marked before the command runs, so it is given at most
// once.
func Announce(ctx context.Context, w *ledger.Worker, command string) error {
	if command == "" || len(unannounced(w)) == 0 {
		return nil
	}
	var events []Event
	_, err := w.Update(ctx, func(e ledger.Edit) error {
		events = unannounced(e.Worker)
		for _, event := range events {
			e.Announced = append(e.Announced, event.ID)
		}
		return nil
	})
	if err != nil {
		return err
	}
	var errs []error
	for _, event := range events {
		// The event is marked already, so it would be lost if cancellation skipped it.
		errs = append(errs, runHook(context.WithoutCancel(ctx), command, event, hookTimeout))
	}
	return errors.Join(errs...)
}

func unannounced(w *ledger.Worker) []Event {
	return slices.DeleteFunc(append(eventsOf(w), pullEvents(w)...), func(event Event) bool { return slices.Contains(w.Announced, event.ID) })
}

// pullEvents are for on-event alone: its owner need not be woken for what a run follows.
func pullEvents(w *ledger.Worker) (events []Event) {
	p := w.PullRequest()
	if p == nil {
		return nil
	}
	add := func(kind, instance string, at time.Time, reason string) {
		if !at.IsZero() {
			event := newEvent(w, kind, 0, fmt.Sprintln(p.Number, instance), at)
			event.Round, event.Reason = len(w.Rounds), reason
			events = append(events, event)
		}
	}
	add("opened", "", p.OpenedAt, "")
	switch standing := w.PullStanding(); {
	case p.State == worker.PullMerged:
		add(string(standing), "", p.ChangedAt, "")
	case standing == worker.PullGreen, standing == worker.PullRed:
		add(string(standing), fmt.Sprintln(p.Head, p.ChangedAt.UnixNano()), p.ChangedAt, w.RedReason())
	}
	return events
}

// runHook runs the command in a process group of its own, and kills the whole group if the time runs out.
func runHook(ctx context.Context, command string, event Event, limit time.Duration) error {
	input, err := json.Marshal(event)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	if cmd.Dir, err = hookFolder(event.Worker, command); err != nil {
		return fmt.Errorf("on-event: %w", err)
	}
	cmd.Stdin = bytes.NewReader(append(input, '\n'))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err = cmd.Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("on-event was ended after %v", limit)
	}
	return fmt.Errorf("on-event: %w", err)
}

// hookFolder returns the folder in which the command runs. The main checkout may hold what a sandboxed worker has just
// landed. So for such a worker, the folder has only the scripts that the command names, which its verdict guards.
func hookFolder(w *ledger.Worker, command string) (string, error) {
	if !w.Spec.Sandbox {
		return w.Ledger.Checkout, nil
	}
	folder := w.Path("on-event")
	for _, script := range shell.Scripts(command, ".") {
		content, err := os.ReadFile(filepath.Join(w.Ledger.Checkout, script))
		if err != nil || !filepath.IsLocal(script) {
			continue
		}
		copied := filepath.Join(folder, script)
		if err := errors.Join(os.MkdirAll(filepath.Dir(copied), 0o700), renameio.WriteFile(copied, content, 0o700)); err != nil {
			return "", err
		}
	}
	return folder, os.MkdirAll(folder, 0o700)
}
