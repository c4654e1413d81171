package host

import (
	"encoding/json"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
)

// TotalUsage adds up the tokens of all the worker's conversations. It is nil if no transcript says.
func TotalUsage(w *ledger.Worker) (total *agents.Usage) {
	if w.Far != nil {
		_ = json.Unmarshal(w.Far.TotalUsage, &total) // its machine may not have said yet
		return total
	}
	for _, transcript := range w.Transcripts() {
		// Settings can change how a built-in agent is started, but not how its transcript is read.
		if profile, err := agents.Lookup(transcript.Agent, nil); err == nil {
			total = total.Add(profile.Usage(agents.Conversation{Path: transcript.Path}))
		}
	}
	return total
}

// Used returns what counts towards a worker's limits. It reads transcripts only if the worker has a limit of tokens.
func Used(w *ledger.Worker) worker.Used {
	used := worker.Used{AtWork: w.TimeAtWork()}
	if w.Spec.MaxTokens > 0 {
		used.Tokens = TotalUsage(w).Tokens()
	}
	return used
}
