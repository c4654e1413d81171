package run

import (
	"path/filepath"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// A budget counts a run's tokens. One that renews itself is stored, so neither a restart nor a prune gives tokens back.
type budget struct {
	ledger.Spending
	isSet     bool
	ledger    *ledger.Ledger // nil unless it renews itself
	name      string
	readings  map[int]*ledger.Worker // for which each worker was last counted
	isUnsaved bool
	wasTold   bool
}

// loadBudget finds the spending of the earlier runs that had the same label and the same briefs.
func loadBudget(l *ledger.Ledger, o Options) (b budget, err error) {
	b = budget{isSet: o.TokenBudget > 0, name: o.Label, readings: map[int]*ledger.Worker{}}
	if o.IsBudgetDaily {
		for _, path := range o.Paths {
			path, _ = filepath.Abs(path) // without a current folder, no brief is found either
			b.name += "\n" + path
		}
		b.ledger = l
		b.Spending, err = l.Spending(b.name)
	}
	if b.Counted == nil {
		b.Counted = map[int]int64{}
	}
	var pruned []*ledger.Worker // they may have gone on after the last run had ended
	for number := range b.Counted {
		if w := l.GetOrNil(number); w == nil {
			b.drop(number)
		} else if w.Pruned() {
			pruned = append(pruned, w)
		}
	}
	b.count(pruned, time.Now())
	for _, w := range pruned {
		b.drop(w.Number)
	}
	return b, err
}

// count reads again only the transcripts that may have grown. Tokens stay spent when their transcript is removed.
func (b *budget) count(workers []*ledger.Worker, now time.Time) (tokens int64, renewsAt time.Time) {
	if !b.isSet {
		return 0, renewsAt
	}
	var began time.Time
	if b.ledger != nil {
		year, month, day := now.Date()
		began, renewsAt = time.Date(year, month, day, 0, 0, 0, 0, now.Location()), time.Date(year, month, day+1, 0, 0, 0, 0, now.Location())
		if today := now.Format(time.DateOnly); today > b.Day { // a clock that is set back renews nothing
			b.Day, b.Tokens, b.wasTold = today, 0, false
		}
	}
	for _, w := range workers {
		if b.readings[w.Number] == w && !w.Live {
			continue
		}
		b.readings[w.Number] = w
		counted, isKnown := b.Counted[w.Number]
		more := max(machine.Of(w).TotalUsage().Tokens()-counted, 0)
		if more > 0 || !isKnown {
			b.Counted[w.Number], b.isUnsaved = counted+more, true
		}
		if endedEarlier := !w.Live && w.Launch != nil && w.LaunchEnd().Before(began); !endedEarlier {
			b.Tokens += more
		}
	}
	if b.isUnsaved && b.ledger != nil {
		b.isUnsaved = b.ledger.SaveSpending(b.name, b.Spending) != nil // as on a full disk, which the run tells of
	}
	return b.Tokens, renewsAt
}

// drop forgets a worker that will not be counted again. Its tokens stay spent.
func (b *budget) drop(number int) {
	delete(b.Counted, number)
	delete(b.readings, number)
}

func (b *budget) warnOnce(notify notice.Func) {
	switch {
	case b.wasTold:
	case b.ledger != nil:
		notify.Warnf("today's token budget is used, so no more agents are set to work until midnight")
	default:
		notify.Warnf("the token budget is used, so no more agents are set to work")
	}
	b.wasTold = true
}
