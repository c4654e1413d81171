// Package connect chooses a repository's forge and tracker. It is the only package that names them.
package connect

import (
	"context"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/github"
)

// Open returns the project of a checkout, once it has checked that the login works.
func Open(ctx context.Context, checkout string) (*forge.Project, error) {
	client, err := github.Open(ctx, checkout)
	if err != nil {
		return nil, err
	}
	return &forge.Project{Forge: client, Tracker: client}, client.Ping(ctx)
}

// Tool names the program that Open needs, and says how it stands. It asks no server.
func Tool(ctx context.Context) (name, status string, err error) {
	status, err = github.Status(ctx)
	return "gh", status, err
}
