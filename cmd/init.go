package cmd

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/briefs/scaffold"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/skills"
)

func (a *app) initialise() *cobra.Command {
	var user bool
	c := &cobra.Command{
		Use:   "init",
		Short: "Write settings, an example brief and the skills for coordinators",
		Long: `Write a commented .wavedeck.toml, an example brief, and the Agent Skills into .claude/skills
and .agents/skills. It overwrites nothing that anyone has edited. None of it is needed.`,
		Args: cobra.NoArgs,
	}
	install := func(root string, files []skills.InstalledFile) error {
		installed, err := skills.Install(root)
		a.doc = initDoc{append(files, installed...)}
		return err
	}
	inProject := a.withDeck(func(_ context.Context, d *panes.Deck, _ []string) error {
		if d.Repo.Main == "" {
			return apperr.Errorf("a bare repository has no checkout to write to").
				WithHint(`"wavedeck init --user" installs the skills for you`)
		}
		files, err := scaffold.Write(d.Repo.Main)
		if err != nil {
			return err
		}
		return install(d.Repo.Main, files)
	})
	c.RunE = func(c *cobra.Command, args []string) error {
		if !user {
			return inProject(c, args)
		}
		home, err := os.UserHomeDir()
		if err != nil {
			return err
		}
		return install(home, nil)
	}
	c.Flags().BoolVar(&user, "user", false, "install only the skills, under your home folder")
	return c
}

type initDoc struct {
	Files []skills.InstalledFile `json:"files"`
}

func (d initDoc) print(w io.Writer) {
	for _, file := range d.Files {
		fmt.Fprintf(w, "%-9s %s\n", file.Status, file.Path)
	}
}
