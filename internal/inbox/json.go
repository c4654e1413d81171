package inbox

import (
	"encoding/json"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// A PublicReport is a report as commands print it. What is not known is null, and the file is a path.
type PublicReport struct {
	Status worker.Status `json:"status"`
	Note   string        `json:"note"`
	PR     *int          `json:"pr"`
	File   *string       `json:"file"`
	At     time.Time     `json:"at"`
}

// Public returns r as commands print it, or nil for nil.
func Public(r *worker.Report) *PublicReport {
	if r == nil {
		return nil
	}
	public := &PublicReport{Status: r.Status, Note: r.Note, PR: r.PR, At: r.At}
	if r.Path != "" {
		public.File = &r.Path
	}
	return public
}

type eventJSON struct {
	ID      string        `json:"id"`
	Kind    string        `json:"kind"`
	Worker  string        `json:"worker"`
	Number  int           `json:"number"`
	Round   int           `json:"round"`
	Repo    string        `json:"repo"`
	Subject string        `json:"subject"`
	Report  *PublicReport `json:"report"`
	Reason  *string       `json:"reason"`
	At      time.Time     `json:"at"`
}

// MarshalJSON gives the form that "inbox --json" prints and that on-event reads.
func (e Event) MarshalJSON() ([]byte, error) {
	var reason *string
	if e.Reason != "" {
		reason = &e.Reason
	}
	return json.Marshal(eventJSON{
		ID: e.ID, Kind: e.Kind, Worker: e.Worker.Name, Number: e.Worker.Number, Round: e.Round,
		Repo: e.Worker.Ledger.Checkout, Subject: e.Subject(), Report: Public(e.Report), Reason: reason, At: e.At,
	})
}
