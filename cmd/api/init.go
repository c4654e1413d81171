package api

import (
	"context"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/skills"
)

var initVerb = Verb{
	Name: "init", Group: GroupStart,
	Summary: "Write settings, an example brief and the skills for coordinators",
	Help: `Write a .wavedeck.toml with a check and a permission mode, an example brief, and
the Agent Skills in .claude/skills and .agents/skills. At a terminal it asks
before it adds the skills. A file that someone has edited is not overwritten.`,
	New: func() Request { return &initRequest{} },
}

type initRequest struct{ user bool }

type InitDoc struct {
	Status
	Files []skills.InstalledFile `json:"files"`
	Next  string                 `json:"-"`
}

func (r *initRequest) Params() []Param {
	return []Param{{Name: "user", Value: &r.user, Help: "install only the skills, under your home folder"}}
}

func (r *initRequest) Run(ctx context.Context, c *Call) (Document, error) {
	if r.user {
		files, err := app.InitUser()
		return &InitDoc{Files: notNil(files)}, err
	}
	a, err := app.Open(ctx, c.Session)
	if err != nil {
		return nil, err
	}
	files, err := a.Init(ctx)
	return &InitDoc{Files: notNil(files), Next: c.command("dispatch 'WHAT TO DO'")}, err
}
