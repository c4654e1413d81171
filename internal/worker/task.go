package worker

import "slices"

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

// Effects are what came with a message, such as a change that cancelling the message must undo.
type Effects struct {
	TaskBefore  *Task `json:"task_before,omitempty"`  // nil if the message left the task as it was
	AddedReview int   `json:"added_review,omitempty"` // the number of the review that was created with it
	Handover    bool  `json:"handover,omitempty"`     // it opens a new conversation, so it cannot be cancelled

	Said      string   `json:"said,omitempty"` // the owner's own words in it, for a reviewer
	SenderIDs []string `json:"sender_ids,omitempty"`
}

// AllMessages lists the messages that were typed, and then those that are queued.
func (r *Record) AllMessages() (all []*Message) {
	for i := range r.Rounds {
		all = append(all, &r.Rounds[i].Message)
	}
	for i := range r.Queue {
		all = append(all, &r.Queue[i])
	}
	return all
}

// HasMessage reports whether a message with this sender's id has been typed to the worker, or is queued for it.
func (r *Record) HasMessage(id string) bool {
	return slices.ContainsFunc(r.AllMessages(), func(m *Message) bool { return slices.Contains(m.Effects.SenderIDs, id) })
}

// Said returns what the worker's owner has said to it after the given round.
func (r *Record) Said(afterRound int) (said []string) {
	for _, round := range r.Rounds[min(afterRound, len(r.Rounds)):] {
		if round.Effects.Said != "" {
			said = append(said, round.Effects.Said)
		}
	}
	return said
}
