package api

import (
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// A Param is one field of a request.
type Param struct {
	Name  string
	Short string // a flag's one-letter name
	Place Place
	// Value points to the field: a *bool, *string, *[]string, *int, *time.Duration or *NamesSwitch.
	Value any
	Help  string // a word in backquotes names the value
	// Given, if set, points to a field that says whether the caller gave this parameter at all.
	Given    *bool
	Required bool
	// Unless, if set, points to a switch that stands in for this argument. Without the switch, it is required.
	Unless  *bool
	Workers bool     // its values are names of workers
	Choices []string // the only values that it takes, if they are few

	NeedsTerminal bool
	Listing       Listing
}

// A Listing says where a flag is listed. A flag works wherever it is listed, and --help-all lists every one.
type Listing int

const (
	Common Listing = iota // in --help too
	Rare                  // not in --help
	Hidden                // not in --help, completion, the manual or the man pages, since a default does its job
)

// A Place says where a parameter goes on a command line.
type Place int

const (
	Flag      Place = iota
	Arg             // one argument
	Args            // the remaining arguments
	Words           // the remaining arguments as one text, or the text on stdin for "-"
	AfterDash       // the arguments after "--"
)

// A NamesSwitch is a switch that may also carry names, as in --any=a,b.
type NamesSwitch struct {
	On    bool
	Names []string
}

func workerArgs(names *[]string, required bool) Param {
	return Param{
		Name: "names", Place: Args, Value: names, Required: required, Workers: true, Help: "workers' names or numbers",
	}
}

func yesFlag(yes *bool, listing Listing) Param {
	return Param{Name: "yes", Short: "y", Listing: listing, Value: yes, Help: "confirm without asking, as a person has agreed"}
}

// namedOrAll reads the workers that were named, or with --all those that list gives.
func namedOrAll(a *app.App, names []string, all bool, list func() ([]*ledger.Worker, error)) ([]*ledger.Worker, error) {
	switch {
	case all == (len(names) > 0):
		return nil, apperr.Errorf("name a worker, or pass --all, but not both").WithHint(`"wavedeck ls" lists them`)
	case all:
		return list()
	}
	return gate.Resolve(a.Ledger, names)
}

// command spells a wavedeck command that works on the same repository as this call.
func (c *Call) command(args string) string {
	if c.RepoPath != "." {
		args = shellquote.Join("-C", c.RepoPath) + " " + args
	}
	return "wavedeck " + args
}

// next returns the command that does what is due for a worker.
func (c *Call) next(w *ledger.Worker) string {
	step := decide.NextStep(&w.Facts, ledger.WaveOf(w))
	if c.TerminalOut != nil { // a program runs "next" unread, so it is told to land only what has passed
		step = step.Shortcut()
	}
	args := describe.Command(step)
	if verb, _, _ := strings.Cut(args, " "); (verb == "accept" || verb == "land") && c.IsAssistant() {
		args = "show " + w.Name
	}
	return c.command(args)
}
