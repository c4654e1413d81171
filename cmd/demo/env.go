// Package demo plays a wave of scripted agents on a scratch repository. Only the agents are scripted: the hosts,
// worktrees, reports, gate and checks are the real ones. It touches nothing of the user's, and leaves nothing behind.
package demo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/worktree"
)

// Env is the scratch repository and state home.
type Env struct {
	App *app.App
	dir string
}

// NewEnv creates the scratch folder. It points this process's folder, state home, settings and git identity at it.
func NewEnv(ctx context.Context) (*Env, error) {
	dir, err := os.MkdirTemp("", "wavedeck-demo-")
	if err != nil {
		return nil, err
	}
	e := &Env{dir: dir}
	if err := e.setUp(ctx); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return e, nil
}

func (e *Env) setUp(ctx context.Context) (err error) {
	for path, content := range files() {
		path = filepath.Join(e.dir, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return err
		}
	}
	for name, value := range map[string]string{
		"WAVEDECK_DEMO":       e.dir,
		"WAVEDECK_HOME":       filepath.Join(e.dir, "state"),
		"XDG_CONFIG_HOME":     filepath.Join(e.dir, "config"),
		"GIT_CONFIG_GLOBAL":   filepath.Join(e.dir, "gitconfig"),
		"GIT_CONFIG_NOSYSTEM": "1",
	} {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	shop := filepath.Join(e.dir, "shop")
	if err := os.Chdir(shop); err != nil {
		return err
	}
	if err := worktree.Init(ctx, shop); err != nil {
		return err
	}
	e.App, err = app.Open(ctx, app.Session{RepoPath: shop})
	return err
}

// Close ends every process of the demo, and removes the scratch folder.
func (e *Env) Close() error {
	if err := (proc.Tree{Token: "WAVEDECK_DEMO=" + e.dir}).End(2 * time.Second); err != nil {
		return err
	}
	return os.RemoveAll(e.dir)
}
