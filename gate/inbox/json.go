package inbox

import (
	"encoding/json"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

// A PublicReport is a report as commands print it: what is not known is null, and file is a path.
type PublicReport struct {
	Status ledger.Status `json:"status"`
	Note   string        `json:"note"`
	PR     *int          `json:"pr"`
	File   *string       `json:"file"`
	At     time.Time     `json:"at"`
}

// Public returns r as commands print it, or nil for nil.
func Public(r *ledger.Report) *PublicReport {
	if r == nil {
		return nil
	}
	public := &PublicReport{Status: r.Status, Note: r.Note, PR: r.PR, At: r.At}
	if r.Path != "" {
		public.File = &r.Path
	}
	return public
}

// MarshalJSON gives the form that both `inbox --json` and on-event have.
func (m Event) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		ID      string        `json:"id"`
		Kind    string        `json:"kind"`
		Worker  string        `json:"worker"`
		Number  int           `json:"number"`
		Round   int           `json:"round"`
		Repo    string        `json:"repo"`
		Subject string        `json:"subject"`
		Report  *PublicReport `json:"report"`
		At      time.Time     `json:"at"`
	}{m.ID, m.Kind, m.Worker.Name, m.Worker.Number, m.Round, m.Worker.Ledger.Checkout, m.Subject(), Public(m.Report), m.At})
}
