package app

import (
	"context"

	"github.com/wavedeck/wavedeck/internal/doctor"
)

// Doctor checks git, the agents, the settings and the state folder. It works outside a repository too.
func (s Session) Doctor(ctx context.Context) ([]doctor.Finding, error) {
	return doctor.Examine(ctx, s.RepoPath)
}
