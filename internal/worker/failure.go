package worker

import (
	"errors"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// A Failure says that a run could not take a worker's next step. It counts only while the same step is due for the same work.
type Failure struct {
	Action  string      `json:"action"`
	Work    Progress    `json:"work"`
	Message string      `json:"message"`
	Hints   []string    `json:"hints,omitempty"`
	Kind    apperr.Kind `json:"kind"`
	Count   int         `json:"count"` // of the tries in a row that have failed
	At      time.Time   `json:"at"`

	Final       bool          `json:"final,omitempty"`       // another try on the same work would fail too
	Unreachable bool          `json:"unreachable,omitempty"` // the worker's machine did not answer
	RetryAfter  time.Duration `json:"retry_after_ns,omitempty"`
}

// Progress tells one stage of a worker's work from the next.
type Progress struct {
	Round   int    `json:"round"`
	Report  string `json:"report,omitempty"`  // the ID of the final report
	Verdict string `json:"verdict,omitempty"` // its key
	Head    string `json:"head,omitempty"`    // of its pull request
}

// Progress says how far the worker's work has got.
func (w *Facts) Progress() Progress {
	p := Progress{Round: w.RoundNumber(), Report: w.FinalID()}
	if v := w.Verdict(); v != nil {
		p.Verdict = v.Key
	}
	if pull := w.PullRequest(); pull != nil {
		p.Head = pull.Head
	}
	return p
}

// Failure returns the last failure, or nil if the work has moved on since.
func (w *Facts) Failure() *Failure {
	if w.LastFailure == nil || w.LastFailure.Work != w.Progress() {
		return nil
	}
	return w.LastFailure
}

// Err returns the failure as the error that it was.
func (f *Failure) Err() error {
	return &apperr.Error{Kind: f.Kind, Err: errors.New(f.Message), Hint: strings.Join(f.Hints, "; ")}
}

// NeedsPerson reports whether the failure says what a person must do. It is then unlikely to pass by itself.
func (f *Failure) NeedsPerson() bool {
	return f.Kind == apperr.NeedsPerson || f.Kind == apperr.Rejected || (f.Kind == apperr.Usage && len(f.Hints) > 0)
}
