package host

import (
	"context"
	"log"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

// FindConversation looks for the agent's own record of the worker.
func FindConversation(w *ledger.Worker, profile *agents.Profile) (agents.Conversation, error) {
	return profile.Find(searchFor(w))
}

func searchFor(w *ledger.Worker) agents.Search {
	search := agents.Search{
		Conversation: agents.Conversation{ID: w.Conversation.ID, Path: w.Conversation.Transcript},
		Worktree:     w.StartDir(), Private: workspace.AgentFiles(w), Since: w.Conversation.Since,
	}
	search.Sandbox = workspace.AgentSandbox(w)
	if w.Launch != nil {
		search.Agent = proc.Process(w.Launch.Agent)
	}
	return search
}

// followConversation records where the conversation is, each time that stale gets a value. A wrapper's folder can be
// found only while the agent runs, and /clear replaces the conversation. An agent does not say when it has saved a
// conversation, so a failed search is repeated at growing intervals.
func (h *host) followConversation(ctx context.Context, profile *agents.Profile, stale <-chan struct{}) {
	const firstDelay, longestDelay = 50 * time.Millisecond, 5 * time.Minute
	var delay time.Duration
	var due <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-stale:
			delay = firstDelay
			due = time.After(delay)
		case <-due:
			delay *= 3
			if !h.recordConversation(ctx, profile) && delay < longestDelay {
				due = time.After(delay)
			}
		}
	}
}

// recordConversation reports whether the conversation was found and recorded.
func (h *host) recordConversation(ctx context.Context, profile *agents.Profile) bool {
	found, err := profile.Refresh(searchFor(h.dir.Load()))
	if err != nil {
		return false
	}
	_, err = h.dir.Update(ctx, func(e ledger.Edit) error {
		isRecorded := e.Conversation.ID == found.ID && e.Conversation.Transcript == found.Path
		if isRecorded || ctx.Err() != nil {
			return ledger.ErrUnchanged
		}
		e.SetTranscript(found.ID, found.Path)
		return nil
	})
	if err != nil && ctx.Err() == nil {
		log.Print(err)
	}
	return err == nil
}
