package ledger

import (
	"strings"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// settleTelling counts the latest Telling as told, if its message was queued.
func (w *Worker) settleTelling() {
	if w.Remote == nil || w.Remote.Telling == nil {
		return
	}
	t := w.Remote.Telling
	// After a kill, another message may have got that number.
	if queued, err := w.Text(worker.Message{ID: t.Message}); w.Messages >= t.Message && err == nil && strings.Contains(queued, t.Text) {
		w.Remote.Told, w.Remote.Telling = append(w.Remote.Told, t.Keys...), nil
	}
}

// Tell records that the message which this edit is about to queue has the text, and so tells of the keys.
func (e Edit) Tell(text string, keys []string) error {
	e.Remote.Telling = &worker.Telling{Message: e.Messages + 1, Text: text, Keys: keys}
	return e.SaveRemote()
}
