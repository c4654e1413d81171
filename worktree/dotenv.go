package worktree

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ReadEnvFiles calls read with each file such as .env in the main checkout that has at most limit bytes. It looks two
// folders deep, where the packages of a workspace are, and runs no git.
func (r *Repo) ReadEnvFiles(limit int64, read func(name, content string)) {
	if r.Main == "" {
		return
	}
	readOne := func(name string) {
		if content := readIfSmall(os.OpenFile, filepath.Join(r.Main, name), limit); content != "" {
			read(name, content)
		}
	}
	var look func(folder string, depth int)
	look = func(folder string, depth int) {
		if depth == 2 { // listing these folders would read the name of nearly every file
			readOne(filepath.Join(folder, ".env"))
			readOne(filepath.Join(folder, ".env.local"))
			return
		}
		entries, _ := os.ReadDir(filepath.Join(r.Main, folder)) // a worker cannot read what the user cannot
		for _, entry := range entries {
			switch name := entry.Name(); {
			case entry.IsDir() && name[0] != '.' && !isPackages(name):
				look(filepath.Join(folder, name), depth+1)
			case isEnvFile(name):
				readOne(filepath.Join(folder, name))
			}
		}
	}
	look("", 0)
}

func isEnvFile(name string) bool {
	isExample := slices.Contains([]string{".example", ".sample", ".template", ".dist"}, filepath.Ext(name))
	return (name == ".envrc" || strings.HasPrefix(name, ".env.") || strings.HasSuffix(name, ".env")) && !isExample
}

// isPackages reports whether a folder holds installed packages, which are other people's files.
func isPackages(folder string) bool {
	return slices.Contains([]string{"node_modules", "site-packages", "vendor"}, folder)
}
