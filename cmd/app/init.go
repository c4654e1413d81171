package app

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs/scaffold"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/settings"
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
	files, err := a.writeSettings(ctx)
	if err != nil {
		return files, err
	}
	installed, err := a.offerSkills()
	if err != nil {
		return append(files, installed...), err
	}
	included, err := a.offerEnvFiles(ctx)
	return slices.Concat(files, installed, included), err
}

func (a *App) writeSettings(ctx context.Context) (files []skills.InstalledFile, err error) {
	o := scaffold.Options{UserHasMode: a.Defaults(nil).PermissionMode != ""}
	if o.Import, err = scaffold.FindImport(a.Repo.Main); err != nil {
		return nil, err
	}
	for _, warning := range o.Import.Warnings {
		a.Notify.Warnf("%s", warning)
	}
	if o.Import.File != "" {
		if o.IsImportAgreed, err = a.offerImport(ctx, o.Import); err != nil {
			return nil, err
		}
	}
	files, err = scaffold.Write(a.Repo.Main, o)
	globs, _ := o.Import.Includes()
	if err != nil || !o.IsImportAgreed || len(globs) == 0 {
		return files, err
	}
	included, err := a.include(globs)
	return append(files, included...), err
}

// offerImport reports whether another tool's settings may become ours: the user wrote them, or sees them and agrees.
func (a *App) offerImport(ctx context.Context, i scaffold.Import) (bool, error) {
	lines := i.Lines()
	globs, leftOut := i.Includes()
	if len(globs) > 0 {
		lines = append(lines, "in "+worktree.IncludeFile+", to be copied into each worktree: "+text.Escape(strings.Join(globs, ", ")))
	}
	if len(leftOut) > 0 {
		a.Notify.Warnf("%s: %s is left out, as worktrees get copies of files in the checkout, and no links; "+
			"setup can make a link to $WAVEDECK_MAIN", i.File, text.QuoteList(leftOut))
	}
	list := "  " + strings.Join(lines, "\n  ")
	isUsers, err := a.isUsersImport(ctx, i)
	switch {
	case err != nil || len(lines) == 0:
		return false, err
	case isUsers:
		a.Notify.Progressf("taken from %s:\n%s", i.File, list)
		return true, nil
	case a.Ask != nil && !a.isWorker():
		return a.agrees("These settings of "+i.File+" can run commands as you. Take them?", list), nil
	}
	a.Notify.Warnf("%s may be someone else's, so its commands are only comments in %s; read these, and put in those that you want:\n%s",
		i.File, settings.FileName, list)
	return false, nil
}

func (a *App) isUsersImport(ctx context.Context, i scaffold.Import) (bool, error) {
	if a.Restricted { // the caller may have edited or committed the file itself
		return false, nil
	}
	authorship, err := a.Repo.ReadAuthorship(ctx, i.File, a.isWorkersTree)
	if err != nil {
		return false, err
	}
	for _, written := range i.Texts() {
		isIn := func(version string) bool { return i.IsIn(written, version) }
		if isUsers, err := authorship.IsUsers(isIn, !a.isWorker()); err != nil || !isUsers {
			return false, err
		}
	}
	return true, nil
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
	return a.include(names)
}

func (a *App) include(names []string) ([]skills.InstalledFile, error) {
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
