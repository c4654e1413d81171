package ledger

import (
	"encoding/json"
	"os"
)

// A Stacked is a base with the accepted work of a worker, and of those before it, merged on top. It saves a dependant
// from making those merges again, and is safe to lose.
type Stacked struct {
	Key      string   `json:"key"` // a digest of the base and of the work
	Commit   string   `json:"commit"`
	Unlanded []string `json:"unlanded"`
}

// SaveStacked ignores errors.
func (d WorkerDir) SaveStacked(s Stacked) {
	if data, err := json.Marshal(s); err == nil {
		_ = replaceFile(d.Path("stacked.json"), data)
	}
}

// Stacked returns what SaveStacked saved under this key, if it did.
func (d WorkerDir) Stacked(key string) (s Stacked, found bool) {
	data, err := os.ReadFile(d.Path("stacked.json"))
	return s, err == nil && json.Unmarshal(data, &s) == nil && s.Key == key
}
