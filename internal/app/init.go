package app

import (
	"os"

	"github.com/wavedeck/wavedeck/briefs/scaffold"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/skills"
)

// Init writes the settings, an example brief and the skills into the main checkout.
func (a *App) Init() ([]skills.InstalledFile, error) {
	if a.Repo.Main == "" {
		return nil, apperr.Errorf("a bare repository has no checkout to write to").
			WithHint(`add one with "git worktree add", or run "wavedeck init --user" to install only the skills`)
	}
	files, err := scaffold.Write(a.Repo.Main)
	if err != nil {
		return nil, err
	}
	installed, err := skills.Install(a.Repo.Main)
	return append(files, installed...), err
}

// InitUser installs the skills under the user's home folder.
func InitUser() ([]skills.InstalledFile, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	return skills.Install(home)
}
