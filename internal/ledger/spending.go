package ledger

import (
	"cmp"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// Spending counts the tokens of a run against its budget.
type Spending struct {
	Day     string        `json:"day"` // empty for a budget that does not renew itself
	Tokens  int64         `json:"tokens"`
	Counted map[int]int64 `json:"counted"` // each worker's tokens so far, on any day, by its number
}

func (l *Ledger) spendingPath(run string) string {
	return l.path("spending-" + worker.DigestOf(run) + ".json")
}

// Spending returns what was last saved for the run that goes by this name.
func (l *Ledger) Spending(run string) (Spending, error) {
	s, err := readIfExists[Spending](l.spendingPath(run))
	if err != nil {
		return Spending{}, apperr.Errorf("%s: %w", l.spendingPath(run), err).WithHint("remove that file to count today's tokens from 0")
	}
	return *cmp.Or(s, &Spending{}), nil
}

func (l *Ledger) SaveSpending(run string, s Spending) error {
	return publishJSON(l.spendingPath(run), s)
}
