package panes

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/wavedeck/wavedeck/briefs/plan"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/worktree"
)

// WritePlan writes a brief for each of a packet's assignments into dir, and returns their paths. It writes none if
// that would overwrite another text. The agents are those of the repository at repo, if that is one.
func WritePlan(ctx context.Context, repo string, packet plan.Packet, dir string) ([]string, error) {
	root, paths := "", []string{}
	if r, err := worktree.Open(ctx, repo); err == nil {
		root = r.Main
	}
	s, err := settings.Load(root)
	if err != nil {
		return paths, err
	}
	files, err := packet.Briefs(func(name string) bool { return slices.Contains(agents.Names(s.Agents), name) })
	if err != nil {
		return paths, err
	}
	for _, file := range files {
		path := filepath.Join(dir, file.Name)
		if old, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) && string(old) != file.Content {
			return paths, apperr.Errorf("%s exists, with another text", path).
				WithHint("move it away, or --write to another folder")
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return paths, err
	}
	for _, file := range files {
		path := filepath.Join(dir, file.Name)
		if err := renameio.WriteFile(path, []byte(file.Content), 0o666); err != nil {
			return paths, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}
