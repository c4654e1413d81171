package app

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/wavedeck/wavedeck/briefs/scaffold"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/skills"
	"github.com/wavedeck/wavedeck/worktree"
)

// Init writes the settings, an example brief and the skills into the main checkout.
func (a *App) Init(ctx context.Context) ([]skills.InstalledFile, error) {
	if a.Repo.Main == "" {
		return nil, apperr.Errorf("a bare repository has no checkout to write to").
			WithHint(`add one with "git worktree add", or run "wavedeck init --user" to install only the skills`)
	}
	files, err := scaffold.Write(a.Repo.Main, a.Defaults(nil).PermissionMode != "")
	if err != nil {
		return nil, err
	}
	installed, err := a.offerSkills()
	if err != nil {
		return append(files, installed...), err
	}
	included, err := a.offerEnvFiles(ctx)
	return slices.Concat(files, installed, included), err
}

// offerSkills asks a person, if there is one, before it adds the skills. Those that are there are updated unasked.
func (a *App) offerSkills() ([]skills.InstalledFile, error) {
	const question = "Add ten files of skills, with which an agent can run workers for you, to .claude and .agents?"
	if a.Ask != nil && !skills.IsInstalled(a.Repo.Main) && !a.agrees(question, "") {
		return nil, nil
	}
	return skills.Install(a.Repo.Main)
}

// offerEnvFiles offers to have ignored files such as .env copied into each worktree. They may hold secrets, so it
// needs a yes.
func (a *App) offerEnvFiles(ctx context.Context) ([]skills.InstalledFile, error) {
	names, err := a.Repo.EnvFilesLeftOut(ctx)
	if err != nil || len(names) == 0 {
		return nil, err
	}
	problem := "git ignores " + text.QuoteList(names) + ", so workers and checks will not have that"
	if a.Ask == nil {
		a.Notify.Warnf("%s; to have it copied, list it in %s", problem, worktree.IncludeFile)
		return nil, nil
	}
	if !a.agrees(problem+". List it in "+worktree.IncludeFile+"?", "") {
		return nil, nil
	}
	file := skills.InstalledFile{Path: filepath.Join(a.Repo.Main, worktree.IncludeFile), Status: skills.Created}
	if _, err := os.Stat(file.Path); err == nil {
		file.Status = skills.Updated
	}
	return []skills.InstalledFile{file}, a.Repo.Include(names)
}

// InitUser installs the skills under the user's home folder.
func InitUser() ([]skills.InstalledFile, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	return skills.Install(home)
}
