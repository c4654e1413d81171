package app

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/worktree"
)

// A restricted caller may have a file read or written only in the checkout, or in its own worktree. It can swap in a link
// after its path was checked, so each file is opened through the folder that it must stay in.

// CheckPaths refuses a restricted caller's paths that lead elsewhere, before any work is done.
func (s Session) CheckPaths(ctx context.Context, paths ...string) error {
	locate := s.locator(ctx)
	for _, path := range paths {
		if !s.Restricted || path == "" || path == "-" {
			continue
		}
		if _, _, err := locate(path); err != nil {
			return err
		}
	}
	return nil
}

// Files reads the files that the caller names.
func (s Session) Files(ctx context.Context, stdin io.Reader) text.Files {
	if !s.Restricted {
		return text.Files{Stdin: stdin}
	}
	locate := s.locator(ctx)
	return text.Files{Stdin: stdin, Open: func(path string) (*os.File, error) {
		folder, name, err := locate(path)
		if err != nil {
			return nil, err
		}
		return sandbox.OpenFile(folder, name)
	}}
}

// makeFolder opens a folder that the caller names, and makes it if it is missing.
func (s Session) makeFolder(ctx context.Context, path string) (*os.Root, error) {
	if !s.Restricted {
		if err := os.MkdirAll(path, 0o777); err != nil {
			return nil, err
		}
		return os.OpenRoot(path)
	}
	folder, name, err := s.locator(ctx)(path)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := root.MkdirAll(name, 0o777); err != nil {
		return nil, err
	}
	return root.OpenRoot(name)
}

// locator returns a function that splits a path into the allowed folder that holds it, and its name there.
func (s Session) locator(ctx context.Context) func(path string) (folder, name string, err error) {
	allowedFolders := sync.OnceValues(func() ([]string, error) { return s.allowedFolders(ctx) })
	return func(path string) (string, string, error) {
		folders, err := allowedFolders()
		if err != nil {
			return "", "", err
		}
		absolute := path
		if !filepath.IsAbs(path) {
			here, err := os.Getwd()
			if err != nil {
				return "", "", err
			}
			absolute = here + "/" + path
		}
		// After a link, ".." leads one way for the kernel and another for filepath.Clean.
		folder, name := findIn(folders, absolute)
		if ifCleaned, _ := findIn(folders, filepath.Clean(absolute)); folder == "" || ifCleaned == "" {
			return "", "", apperr.Errorf("without --allow-unsafe, the MCP server takes only files in the checkout, and %s is not one", text.Quote(path)).
				WithHint("put the file in the checkout, or give its text as the prompt")
		}
		return folder, name, nil
	}
}

func (s Session) allowedFolders(ctx context.Context) ([]string, error) {
	a, err := Open(ctx, s)
	if err != nil {
		return nil, err
	}
	folders := []string{a.Repo.Main}
	if own, err := worktree.Open(ctx, s.OwnRepoPath); err == nil {
		folders = append(folders, own.Here)
	}
	if a.Caller != nil {
		caller := a.Caller.Load()
		folders = append(folders, caller.Worktree(), caller.ReportsDir())
	}
	return folders, nil
}

// findIn returns "" if an absolute path leads into none of the folders, or into a .git there.
func findIn(folders []string, path string) (folder, name string) {
	path, _ = sandbox.Mounts{}.Resolve(path)
	for _, folder := range folders {
		folder, _ = sandbox.Mounts{}.Resolve(folder)
		name, isUnder := strings.CutPrefix(path+"/", folder+"/")
		if folder != "" && isUnder && !slices.Contains(strings.Split(name, "/"), ".git") {
			return folder, filepath.Clean(name)
		}
	}
	return "", ""
}
