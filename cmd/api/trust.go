package api

import (
	"context"

	"github.com/wavedeck/wavedeck/cmd/app"
)

var trustVerb = Verb{
	Name: "trust", Group: GroupStart,
	Summary: "Approve the commands that came with the project's settings",
	Help: `Show the settings of .wavedeck.toml that need approval, and ask. They are the commands that
came by a clone, a pull, a change of branch or a worker, and what loosens a guard. An
approval is of that text in this repository. A worker cannot give it.

Also show the changes to the git config and hooks that stop a landing, because they were made
while a worker ran, and ask whether to keep them.`,
	SuggestFor: []string{"allow"},
	ForPerson:  true,
	New:        func() Request { return inRepo(app.Open, &trustRequest{}) },
}

type trustRequest struct{ yes bool }

// TrustDoc is the document of trust. It lists the settings that needed approval, which they have now if the exit code
// is 0.
type TrustDoc struct {
	Status
	Settings []TrustedSetting `json:"settings"`
	Kept     []string         `json:"kept,omitempty"` // the changes to the git config and hooks
}

// A TrustedSetting is one value of the project's file.
type TrustedSetting struct {
	Key   string `json:"key"`
	Value string `json:"value"` // quoted
	Line  int    `json:"line"`
}

func (r *trustRequest) Params() []Param { return []Param{yesFlag(&r.yes, Common)} }

func (r *trustRequest) Run(ctx context.Context, c *Call, a *app.App) (Document, error) {
	pending, err := a.Trust(ctx, r.yes)
	doc := &TrustDoc{Settings: []TrustedSetting{}}
	for _, p := range pending {
		doc.Settings = append(doc.Settings, TrustedSetting{p.Key, p.Value(), p.Line})
	}
	if err == nil {
		doc.Kept, err = a.KeepChanges(ctx, r.yes)
	}
	return doc, err
}
