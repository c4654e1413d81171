// Package demo plays a wave of scripted agents on a scratch repository. Only the agents are scripted: the hosts,
// worktrees, reports, gate and checks are the real ones. It touches nothing of the user's, and leaves nothing behind.
package demo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/worktree"
)

// Env is the scratch repository and state home.
type Env struct {
	Deck *panes.Deck
	dir  string
}

// NewEnv makes a stage, and moves this process's folder, state home, settings and git identity onto it.
func NewEnv(ctx context.Context) (*Env, error) {
	dir, err := os.MkdirTemp("", "wavedeck-demo-")
	if err != nil {
		return nil, err
	}
	s := &Env{dir: dir}
	if err := s.set(ctx); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return s, nil
}

func (s *Env) set(ctx context.Context) (err error) {
	for path, content := range props() {
		path = filepath.Join(s.dir, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			return err
		}
	}
	shop := filepath.Join(s.dir, "shop")
	for name, value := range map[string]string{
		"WAVEDECK_DEMO": s.dir, "WAVEDECK_HOME": filepath.Join(s.dir, "state"), "XDG_CONFIG_HOME": filepath.Join(s.dir, "config"),
		"GIT_CONFIG_GLOBAL": filepath.Join(s.dir, "gitconfig"), "GIT_CONFIG_NOSYSTEM": "1",
	} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	if err := errors.Join(err, os.Chdir(shop), worktree.Init(ctx, shop)); err != nil {
		return err
	}
	s.Deck, err = panes.Open(ctx, shop)
	return err
}

// Close ends every process of the demo, and removes the stage.
func (s *Env) Close() error {
	if err := (proc.Tree{Token: "WAVEDECK_DEMO=" + s.dir}).End(2 * time.Second); err != nil {
		return err
	}
	return os.RemoveAll(s.dir)
}
