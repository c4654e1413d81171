package host

import (
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/agents"
)

// TotalUsage adds up the tokens of all the worker's conversations. It is nil if no transcript says.
func TotalUsage(w *ledger.Worker) (total *agents.Usage) {
	for _, transcript := range w.Transcripts() {
		// Settings can change how a built-in agent is started, but not how its transcript is read.
		if profile, err := agents.Lookup(transcript.Agent, nil); err == nil {
			total = total.Add(profile.Usage(agents.Conversation{Path: transcript.Path}))
		}
	}
	return total
}
