package ledger

import (
	"encoding/json"
	"os"
)

// A refusal says why a run could not take a worker's next step. It is safe to lose.
type refusal struct {
	State   State  `json:"state"`
	Round   int    `json:"round"`
	Message string `json:"message"`
}

// SaveRefusal keeps why the worker's next step failed, for the summary. It ignores errors.
func (w *Worker) SaveRefusal(message string) {
	if data, err := json.Marshal(refusal{w.State(), w.RoundNumber(), message}); err == nil {
		_ = replaceFile(w.Path("refusal.json"), data)
	}
}

// ClearRefusal is for when that step has succeeded.
func (d WorkerDir) ClearRefusal() { _ = os.Remove(d.Path("refusal.json")) }

// Refusal returns what SaveRefusal kept, unless the worker has moved on since.
func (w *Worker) Refusal() string {
	var r refusal
	data, err := os.ReadFile(w.Path("refusal.json"))
	if err != nil || json.Unmarshal(data, &r) != nil || r.State != w.State() || r.Round != w.RoundNumber() {
		return ""
	}
	return r.Message
}
