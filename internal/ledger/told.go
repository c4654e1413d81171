package ledger

import (
	"slices"
	"strings"
)

// A Telling is the intent to queue a message with feedback. It counts as told once that message is in the record.
type Telling struct {
	Message int      `json:"message"`
	Text    string   `json:"text"`
	Keys    []string `json:"keys"`
}

// told returns the keys of the comments and the failures that the worker has been sent.
func (w *Worker) told() []string {
	t := w.Remote.Telling
	if t == nil || w.Messages < t.Message {
		return w.Remote.Told
	}
	// After a kill, another message may have got that number.
	if queued, err := w.Text(Message{ID: t.Message}); err != nil || !strings.Contains(queued, t.Text) {
		return w.Remote.Told
	}
	return slices.Concat(w.Remote.Told, t.Keys)
}

// Untold returns those of the keys that the worker has not been sent.
func (w *Worker) Untold(keys ...string) []string {
	if len(keys) == 0 {
		return nil
	}
	told := w.told()
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return slices.Contains(told, key) })
}

// Tell records that the message which this edit is about to queue has the text, and so tells of the keys.
func (e Edit) Tell(text string, keys []string) error {
	e.Remote.Told = e.told()
	e.Remote.Telling = &Telling{Message: e.Messages + 1, Text: text, Keys: keys}
	return e.SaveRemote()
}

// CIKey is the key under which a worker is told that CI has failed on the pull request's head.
func (p *PullRequest) CIKey() string { return "ci-" + p.Head }

// ConflictKey is the key under which a worker is told that the pull request's head conflicts with its base.
func (p *PullRequest) ConflictKey() string { return "conflict-" + p.Head }

// TakenKey is the key under which a worker is told of a conflict with the commit that someone else pushed.
func (r *Remote) TakenKey() string { return "taken-" + r.Taken }

// MustHearOfCI reports whether the worker's pull request has a failure that it can mend, and has not been sent.
func (w *Worker) MustHearOfCI() bool {
	p := w.PullRequest()
	return p.Checks == ChecksFail && p.Fixable && w.HasAttemptLeft() && len(w.Untold(p.CIKey())) > 0
}
