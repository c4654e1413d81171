package worker

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
)

// A Status is what a worker reports about its round.
type Status string

// The statuses. All are final, except Planned in a worker without plan-first.
const (
	StatusPlanned Status = "planned"
	StatusDone    Status = "done"
	StatusBlocked Status = "blocked"
	StatusFailed  Status = "failed"
	StatusPartial Status = "partial"
)

const maxNote = 200

// ParseStatus reads a status in any letter case.
func ParseStatus(s string) (Status, error) {
	status := Status(strings.ToLower(strings.TrimSpace(s)))
	known := []Status{StatusPlanned, StatusDone, StatusBlocked, StatusFailed, StatusPartial}
	if !slices.Contains(known, status) {
		return "", fmt.Errorf("status %.40q is not one of planned, done, blocked, failed, partial", s)
	}
	return status, nil
}

// ReportFields are what a worker fills in, and the content of a report's file.
type ReportFields struct {
	Status Status `json:"status"`
	Note   string `json:"note,omitempty"`
	PR     *int   `json:"pr,omitempty"`
	File   string `json:"file,omitempty"` // the name of a longer text beside the report
}

// A Report is a well-formed report file.
type Report struct {
	ReportFields
	IsPlan  bool `json:"is_plan,omitempty"`  // it waits for approval; see Record.MarkPlans
	WasDone bool `json:"was_done,omitempty"` // the worker wrote done, and not planned

	ID   string    `json:"id"` // differs for an identical report made again
	At   time.Time `json:"at"`
	Path string    `json:"-"` // where File is now

	Name     string `json:"-"` // of its own file
	Archived bool   `json:"-"` // it has been moved out of the reports folder
}

// Final reports whether the worker has ended its round.
func (r Report) Final() bool { return r.Status != StatusPlanned || r.IsPlan }

// State returns the state into which a final report puts its worker.
func (r Report) State() State {
	if r.IsPlan {
		return Blocked
	}
	return State(r.Status)
}

// Reason says why a plan blocks its worker. It is empty for any other report.
func (r Report) Reason() string {
	switch {
	case r.WasDone:
		return "reported done before any plan was approved"
	case r.IsPlan:
		return "has a plan for you to approve"
	}
	return ""
}

// Validate says what is wrong with the fields, and spells the status in lower case.
func (s *ReportFields) Validate() (err error) {
	if s.Status, err = ParseStatus(string(s.Status)); err != nil {
		return err
	}
	length := utf8.RuneCountInString(s.Note)
	needsNote := s.Status != StatusDone && s.Status != StatusPlanned
	switch {
	case !utf8.ValidString(s.Note):
		return errors.New("the note is not valid UTF-8")
	case length > maxNote:
		return apperr.Errorf("the note has %d characters, and the limit is %d", length, maxNote).
			WithHint("put a longer text in a file, and pass it with --file")
	case strings.ContainsFunc(s.Note, text.IsControl):
		return apperr.Errorf("the note must be one line, with no control or direction characters").
			WithHint("put a longer text in a file, and pass it with --file")
	case needsNote && strings.TrimSpace(s.Note) == "":
		return fmt.Errorf("a %s report needs a note that says why", s.Status)
	case s.PR != nil && *s.PR < 1:
		return fmt.Errorf("pr %d is not a positive integer", *s.PR)
	}
	return nil
}

// A Malformed file is in the reports folder but is not a valid report.
type Malformed struct {
	Path   string
	Reason string
	At     time.Time
}
