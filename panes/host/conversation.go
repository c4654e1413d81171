package host

import (
	"context"
	"log"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/agents"
)

// FindConversation looks for the agent's own record of the worker.
func FindConversation(w *ledger.Worker, profile *agents.Profile) (agents.Conversation, error) {
	return profile.Find(agents.Search{
		Conversation: agents.Conversation{ID: w.Conversation.ID, Path: w.Conversation.Transcript},
		Worktree:     w.Worktree(), Private: w.Path(), Since: w.Conversation.Since,
	})
}

// noteConversation stores where the conversation is, so that listing workers need not search. An agent saves it at
// some time after its first prompt, and says nothing when it does.
func (h *host) noteConversation(ctx context.Context, profile *agents.Profile) {
	for pause := 50 * time.Millisecond; pause < 5*time.Minute; pause *= 3 {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		found, err := FindConversation(h.ref.Load(), profile)
		if err != nil {
			continue
		}
		_, err = h.ref.Update(ctx, func(e ledger.Edit) error {
			if e.Conversation.ID == found.ID && e.Conversation.Transcript == found.Path {
				return ledger.ErrUnchanged
			}
			e.Conversation.ID, e.Conversation.Transcript = found.ID, found.Path
			return nil
		})
		if err != nil {
			log.Print(err)
		}
		return
	}
}
