package inbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

const hookTimeout = 10 * time.Second

// Announce runs the on-event command, in the main checkout, once for each outcome of the worker that it has not had.
// Whoever notices an outcome may call it: an outcome is marked before the command runs, so it is never given twice.
func Announce(ctx context.Context, w *ledger.Worker, command string) error {
	unheard := func(w *ledger.Worker) []Event {
		return slices.DeleteFunc(outcomes(w), func(m Event) bool { return slices.Contains(w.Announced, m.ID) })
	}
	if command == "" || len(unheard(w)) == 0 {
		return nil
	}
	var messages []Event
	_, err := w.Update(ctx, func(e ledger.Edit) error {
		messages = unheard(e.Worker)
		for _, m := range messages {
			e.Announced = append(e.Announced, m.ID)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, m := range messages {
		err = errors.Join(err, runHook(command, m))
	}
	return err
}

func runHook(command string, m Event) error {
	input, err := json.Marshal(m)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), hookTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Dir, cmd.Stdin = m.Worker.Ledger.Checkout, bytes.NewReader(append(input, '\n'))
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("on-event: %w", err)
	}
	return nil
}
