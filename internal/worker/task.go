package worker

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
