package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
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

// MessageEffects records what was changed along with queueing a message, so that cancelling the message can undo it.
// It is a file of its own, because an older host would drop it from the record.
type MessageEffects struct {
	TaskBefore  *Task `json:"task_before,omitempty"`  // nil if the message left the task as it was
	AddedReview int   `json:"added_review,omitempty"` // the number of the review that was created with it
	Handover    bool  `json:"handover,omitempty"`     // it opens a new conversation, so it cannot be cancelled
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
