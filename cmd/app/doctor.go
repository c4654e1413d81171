package app

import (
	"context"

	"github.com/wavedeck/wavedeck/cmd/doctor"
	"github.com/wavedeck/wavedeck/internal/apperr"
)

// Doctor checks git, the agents, the settings and the state folder. It works outside a repository too.
func (s Session) Doctor(ctx context.Context) ([]doctor.Finding, error) {
	if _, err := Open(ctx, s); apperr.KindOf(err) == apperr.NeedsPerson {
		return nil, err // doctor reports any other error itself
	}
	_, _ = s.settingsHere(ctx) // approves the user's own edits
	return doctor.Examine(ctx, s.RepoPath)
}
