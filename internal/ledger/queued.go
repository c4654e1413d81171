package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/worker"
)

type effectsFile struct {
	// QueuedAt tells this message from one that had the same ID, but whose sender was killed before it was queued.
	QueuedAt time.Time `json:"queued_at"`
	worker.MessageEffects
}

func (r WorkerDir) effectsPath(m worker.Message) string {
	return r.Path(fmt.Sprintf("message-%d.effects.json", m.ID))
}

// SaveEffects stores the effects of a message that this edit has queued. It writes nothing if there are none.
func (e Edit) SaveEffects(m worker.Message, effects worker.MessageEffects) error {
	if effects == (worker.MessageEffects{}) {
		return nil
	}
	return publishJSON(e.effectsPath(m), effectsFile{m.QueuedAt, effects})
}

// Effects reads what SaveEffects stored for a message.
func (r WorkerDir) Effects(m worker.Message) (worker.MessageEffects, error) {
	data, err := os.ReadFile(r.effectsPath(m))
	if errors.Is(err, fs.ErrNotExist) {
		return worker.MessageEffects{}, nil
	}
	if err != nil {
		return worker.MessageEffects{}, err
	}
	var file effectsFile
	if err := json.Unmarshal(data, &file); err != nil {
		return worker.MessageEffects{}, apperr.Errorf("%s is damaged: %w", r.effectsPath(m), err).
			WithHint("remove that file; cancelling the message will then not restore the earlier scope and checks")
	}
	if !file.QueuedAt.Equal(m.QueuedAt) {
		return worker.MessageEffects{}, nil
	}
	return file.MessageEffects, nil
}

// Said returns what the worker's owner has said to it after the given round.
func (w *Worker) Said(afterRound int) (said []string) {
	for _, round := range w.Rounds[min(afterRound, len(w.Rounds)):] {
		if effects, _ := w.Effects(round.Message); effects.Said != "" {
			said = append(said, effects.Said)
		}
	}
	return said
}

// HasMessage reports whether a message with this sender's id has been typed to the worker, or is queued for it.
func (w *Worker) HasMessage(id string) bool {
	has := func(m worker.Message) bool {
		effects, _ := w.Effects(m)
		return strings.Contains("\n"+effects.IDs, "\n"+id+"\n")
	}
	return slices.ContainsFunc(w.Queue, has) || slices.ContainsFunc(w.Rounds, func(r worker.Round) bool { return has(r.Message) })
}
