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
)

// A Task is the part of a Spec that a message can change.
type Task struct {
	Title      string `json:"title"`
	GoalDigest string `json:"goal_digest,omitempty"`
	TaskKeys
}

// Task returns the part of the spec that a message can change.
func (s Spec) Task() Task { return Task{s.Title, s.GoalDigest, s.TaskKeys} }

// SetTask replaces the part of the spec that a message can change.
func (s *Spec) SetTask(t Task) { s.Title, s.GoalDigest, s.TaskKeys = t.Title, t.GoalDigest, t.TaskKeys }

// MessageEffects records what came with a message, such as a change that cancelling the message must undo.
// It is a file of its own, because an older host would drop it from the record.
type MessageEffects struct {
	TaskBefore  *Task `json:"task_before,omitempty"`  // nil if the message left the task as it was
	AddedReview int   `json:"added_review,omitempty"` // the number of the review that was created with it
	Handover    bool  `json:"handover,omitempty"`     // it opens a new conversation, so it cannot be cancelled

	Said string `json:"said,omitempty"` // the owner's own words in it, for a reviewer
	IDs  string `json:"ids,omitempty"`  // those that its senders gave it, each with a line break after it
}

type effectsFile struct {
	// QueuedAt tells this message from one that had the same ID, but whose sender was killed before it was queued.
	QueuedAt time.Time `json:"queued_at"`
	MessageEffects
}

func (r WorkerDir) effectsPath(m Message) string {
	return r.Path(fmt.Sprintf("message-%d.effects.json", m.ID))
}

// SaveEffects stores the effects of a message that this edit has queued. It writes nothing if there are none.
func (e Edit) SaveEffects(m Message, effects MessageEffects) error {
	if effects == (MessageEffects{}) {
		return nil
	}
	return publishJSON(e.effectsPath(m), effectsFile{m.QueuedAt, effects})
}

// Effects reads what SaveEffects stored for a message.
func (r WorkerDir) Effects(m Message) (MessageEffects, error) {
	data, err := os.ReadFile(r.effectsPath(m))
	if errors.Is(err, fs.ErrNotExist) {
		return MessageEffects{}, nil
	}
	if err != nil {
		return MessageEffects{}, err
	}
	var file effectsFile
	if err := json.Unmarshal(data, &file); err != nil {
		return MessageEffects{}, apperr.Errorf("%s is damaged: %w", r.effectsPath(m), err).
			WithHint("remove that file; cancelling the message will then not restore the earlier scope and checks")
	}
	if !file.QueuedAt.Equal(m.QueuedAt) {
		return MessageEffects{}, nil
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
	has := func(m Message) bool {
		effects, _ := w.Effects(m)
		return strings.Contains("\n"+effects.IDs, "\n"+id+"\n")
	}
	return slices.ContainsFunc(w.Queue, has) || slices.ContainsFunc(w.Rounds, func(r Round) bool { return has(r.Message) })
}
