package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/renameio/v2"

	"github.com/wavedeck/wavedeck/briefs/plan"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/worktree"
)

// Plan checks a draft against a request. If the plan is ready and dir is not empty, it writes a brief for each
// assignment there, and returns their paths. A plan that is held, or needs input, comes with an error.
func (s Session) Plan(ctx context.Context, r plan.Request, d plan.Draft, dir string) (plan.Packet, []string, error) {
	for _, warning := range d.Warnings {
		s.Notify.Warnf("%s", warning)
	}
	top := s.RepoPath
	if repo, err := worktree.Open(ctx, s.RepoPath); err == nil {
		top = cmp.Or(repo.Here, repo.Main)
	}
	r.IsFile = func(name string) bool {
		if _, err := os.Lstat(filepath.Join(top, name)); err == nil {
			return true
		}
		found := errors.New("a file matches")
		stop := func(string, fs.DirEntry) error { return found }
		return errors.Is(doublestar.GlobWalk(os.DirFS(cmp.Or(top, ".")), name, stop, doublestar.WithNoFollow()), found)
	}
	packet := plan.Finalize(r, d)
	if err := decisionError(packet); err != nil || dir == "" {
		return packet, nil, err
	}
	written, err := s.writeBriefs(ctx, packet, dir)
	return packet, written, err
}

func decisionError(packet plan.Packet) error {
	switch packet.Decision {
	case plan.Held:
		lines := []string{"the plan is held"}
		for _, finding := range packet.Validation.Findings {
			lines = append(lines, finding.Message)
		}
		return apperr.New(apperr.Rejected, strings.Join(lines, "\n"))
	case plan.NeedsInput:
		return apperr.New(apperr.NeedsPerson, "the plan needs input: "+strings.Join(packet.MissingContext, "; "))
	}
	return nil
}

// settingsHere returns only the user's settings outside a repository.
func (s Session) settingsHere(ctx context.Context) (settings.Settings, error) {
	if a, err := Open(ctx, s); err == nil {
		return a.Settings()
	}
	return settings.Load("")
}

// writeBriefs writes no file if one of them would replace another text.
func (s Session) writeBriefs(ctx context.Context, packet plan.Packet, dir string) (paths []string, err error) {
	loaded, err := s.settingsHere(ctx)
	if err != nil {
		return nil, err
	}
	files, err := packet.Briefs(func(name string) bool { return slices.Contains(agents.Names(loaded.Agents), name) })
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		path := filepath.Join(dir, file.Name)
		old, err := os.ReadFile(path)
		if !errors.Is(err, fs.ErrNotExist) && string(old) != file.Content {
			return nil, apperr.Errorf("%s exists, with another text", path).
				WithHint("move it away, or --write to another folder")
		}
	}
	folder, err := s.makeFolder(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("--write: %w", err)
	}
	defer folder.Close()
	for _, file := range files {
		path := filepath.Join(dir, file.Name)
		if err := renameio.WriteFile(file.Name, []byte(file.Content), 0o666, renameio.WithRoot(folder)); err != nil {
			return paths, err
		}
		paths = append(paths, path)
		for _, warning := range file.Warnings {
			s.Notify.Warnf("%s: %s", path, warning)
		}
	}
	return paths, nil
}
