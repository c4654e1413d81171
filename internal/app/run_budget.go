package app

import (
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/host"
)

// A tokenCount is a worker's tokens, and the reading of the worker for which they were counted.
type tokenCount struct {
	worker *ledger.Worker
	tokens int64
}

// isOverBudget reports whether the run's workers have used its token budget. It reads again only the transcripts that
// may have grown.
func (s *schedule) isOverBudget() bool {
	if s.options.TokenBudget == 0 {
		return false
	}
	var total int64
	for _, w := range s.workers {
		count := s.tokens[w.Number]
		if count.worker != w || w.Live {
			count = tokenCount{w, host.TotalUsage(w).Tokens()}
			s.tokens[w.Number] = count
		}
		if !w.Pruned() {
			total += count.tokens
		}
	}
	return total >= s.options.TokenBudget
}
