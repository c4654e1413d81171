// Package api is wavedeck's public interface. For each verb it has a request, a JSON document and the help, in a file
// named for the verb. A front end walks Verbs, fills in a request's Params, runs it, and presents the document.
package api

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// A Verb describes one command.
type Verb struct {
	Name     string // "inbox bind" is a subcommand of "inbox"
	Group    string // its heading in the help; empty for a subcommand
	Synopsis string // of its arguments
	Summary  string // one line
	Help     string
	Example  string
	// SuggestFor lists what other tools call this verb.
	SuggestFor []string
	// Exclusive lists the groups of flags of which at most one may be given.
	Exclusive [][]string
	Effect    Effect
	// Waits means that the verb's main work is to wait, so that it may be cut short at any moment.
	Waits bool
	// ForPerson means that the verb is no MCP tool.
	ForPerson bool

	New func() Request // returns a request with its defaults
}

// CheckExclusive refuses flags that cannot be given together. Its message puts prefix before each flag's name.
func (v *Verb) CheckExclusive(isGiven func(name string) bool, prefix string) error {
	for _, group := range v.Exclusive {
		var given []string
		for _, name := range group {
			if isGiven(name) {
				given = append(given, prefix+name)
			}
		}
		if len(given) > 1 {
			return apperr.Errorf("give only one of %s", strings.Join(given, " and "))
		}
	}
	return nil
}

// An Effect is the most that a verb can do.
type Effect int

const (
	Modifies      Effect = iota // it adds to the state, or starts something
	ReadsOnly                   // it changes nothing
	Destroys                    // it ends or removes something, or moves a branch
	TakesTerminal               // it needs the caller's terminal or process for as long as it runs
)

// The groups of verbs, in the order of the help.
const (
	GroupStart  = "Start"
	GroupWait   = "Wait and answer"
	GroupLook   = "Look"
	GroupFinish = "Finish"
)

// Verbs lists every verb, in the order of the help.
var Verbs = []*Verb{
	&initVerb, &trustVerb, &dispatchVerb, &runVerb, &planVerb,
	&gateVerb, &ReportVerb, &sendVerb, &resumeVerb, &stopVerb, &inboxVerb, &bindVerb, &handoffVerb,
	&lsVerb, &summaryVerb, &showVerb, &readVerb, &diffVerb, &attachVerb, &pathVerb, &execVerb, &devVerb, &doctorVerb,
	&verifyVerb, &acceptVerb, &landVerb, &syncVerb, &pruneVerb,
}

// A Request holds one call's arguments and flags.
type Request interface {
	// Params describes the request's fields, and points to them.
	Params() []Param
	// Run calls the application. It may return both a document and an error. The document may be nil.
	Run(context.Context, *Call) (Document, error)
}

// noParams is embedded in a request that has none of its own.
type noParams struct{}

func (noParams) Params() []Param { return nil }

// An opener is app.Open or app.OpenEvenIfGone.
type opener = func(context.Context, app.Session) (*app.App, error)

// An openingRequest opens the repository before it runs.
type openingRequest struct {
	params []Param
	open   opener
	run    func(context.Context, *Call, *app.App) (Document, error)
}

func (r openingRequest) Params() []Param { return r.params }

func (r openingRequest) Run(ctx context.Context, c *Call) (Document, error) {
	a, err := r.open(ctx, c.Session)
	if err != nil {
		return nil, err
	}
	return r.run(ctx, c, a)
}

// inRepo makes a Request of one that needs the repository.
func inRepo(open opener, r interface {
	Params() []Param
	Run(context.Context, *Call, *app.App) (Document, error)
}) Request {
	return openingRequest{r.Params(), open, r.Run}
}

// onWorker makes a Request of one that acts on one worker, whose name becomes the first argument.
func onWorker(open opener, r interface {
	Params() []Param
	Run(context.Context, *Call, *app.App, *ledger.Worker) (Document, error)
}) Request {
	var name string
	arg := Param{Name: "name", Place: Arg, Value: &name, Required: true, Workers: true, Help: "a worker's name or number"}
	run := func(ctx context.Context, c *Call, a *app.App) (Document, error) {
		w, err := a.Ledger.Find(name)
		if err != nil {
			return nil, err
		}
		return r.Run(ctx, c, a, w)
	}
	return openingRequest{append([]Param{arg}, r.Params()...), open, run}
}

// A Call is the session and the streams that a request runs with.
type Call struct {
	app.Session
	Stdin io.Reader // read for the path "-"
	// TerminalIn and TerminalOut are set only if a person's terminal can be given to a pane.
	TerminalIn, TerminalOut *os.File
	// Exec replaces this process with a command. It returns only if that fails.
	Exec func(*exec.Cmd) error
	// ForText means that the document is only printed as text, so the costly fields that text lacks stay null.
	ForText bool
	// Deliver presents a document before the request has ended. Inbox claims events only after that.
	Deliver func(Document) error
	// Progress, if set, gets a run's workers, and those of them whose state has just changed.
	Progress func(all, changed []*ledger.Worker)
}

// A Document is a verb's answer: a pointer to a struct that embeds Status. In its JSON, what is not known is null.
// Its texts are not escaped.
type Document interface{ SetStatus(error) }

// Status is in every document. By itself, it is the document of a call that failed early.
type Status struct {
	ExitCode int     `json:"exit_code"`
	Error    *string `json:"error"`
}

// SetStatus records how the call ended.
func (s *Status) SetStatus(err error) {
	*s = Status{ExitCode: int(apperr.KindOf(err))}
	if err != nil {
		s.Error = new(apperr.Text(err))
	}
}

// TextDoc is a document that has only a text, such as the help.
type TextDoc struct {
	Status
	Text string `json:"text"`
}
