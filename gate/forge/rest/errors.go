package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
)

var errMissing = apperr.New(apperr.Machine, "is needed and is not on PATH")

type statusError struct {
	site    string
	status  int
	message string
}

func (e *statusError) Error() string {
	return fmt.Sprintf("%s answered %d: %s", e.site, e.status, e.message)
}

func (e *statusError) Is(target error) bool {
	switch e.status {
	case http.StatusNotFound, http.StatusGone:
		return target == forge.ErrNotFound
	case http.StatusUnauthorized:
		return target == forge.ErrLogin
	}
	return false
}

// HasStatus reports whether an error is a response with one of these statuses.
func HasStatus(err error, statuses ...int) bool {
	failure, ok := errors.AsType[*statusError](err)
	return ok && slices.Contains(statuses, failure.status)
}

func oneLine(s string) string {
	return text.Escape(text.Clip(strings.Join(strings.Fields(s), " "), 300))
}

// Unreachable is the error for a call to which no whole answer came.
func Unreachable(site, why string) error {
	return apperr.Errorf("%s cannot be reached: %s", site, oneLine(why)).WithKind(apperr.Retry).
		WithHint("nothing is lost; try again when it answers")
}

// LoggedOut is the error for a tool that has no login.
func (t Tool) LoggedOut() error {
	return apperr.Errorf("%s is %w", t.Name, forge.ErrLogin).WithKind(apperr.Machine).WithHint(`run "%s auth login"`, t.Name)
}

// Failure explains a response whose status is 400 or more. The hints are for a login that is refused, and for one that lacks a right.
func (r Response) Failure(site, loginHint, rightsHint string) error {
	var doc struct {
		Message json.RawMessage // GitLab's may be a list or an object
		Error   string
		Errors  []struct{ Message string }
	}
	_ = json.Unmarshal(r.Body, &doc) // a proxy's error page is not JSON
	message := cmp.Or(string(doc.Message), doc.Error, http.StatusText(r.Status))
	_ = json.Unmarshal(doc.Message, &message)
	for _, detail := range doc.Errors {
		message += "; " + detail.Message
	}
	failure := apperr.Errorf("%w", &statusError{site, r.Status, oneLine(message)})
	if until, isLimited := limitedUntil(r, message); isLimited {
		return apperr.Errorf("%w", &forge.RateLimit{Site: site, Until: until}).WithKind(apperr.Retry).WithHint("nothing is lost; try again then")
	}
	switch {
	case r.Status == http.StatusUnauthorized:
		return failure.WithKind(apperr.Machine).WithHint("%s", loginHint)
	case r.Status == http.StatusForbidden:
		return failure.WithKind(apperr.Machine).WithHint("%s", rightsHint)
	case r.Status >= http.StatusInternalServerError:
		return failure.WithKind(apperr.Retry).WithHint("nothing is lost; try again")
	}
	return failure
}

func limitedUntil(r Response, message string) (until time.Time, isLimited bool) {
	if r.Status != http.StatusForbidden && r.Status != http.StatusTooManyRequests {
		return until, false
	}
	if seconds, err := strconv.Atoi(r.Header.Get("Retry-After")); err == nil {
		return time.Now().Add(time.Duration(seconds) * time.Second), true
	}
	reset, err := strconv.ParseInt(r.rateLimit("Reset"), 10, 64)
	if err == nil && r.rateLimit("Remaining") == "0" {
		return time.Unix(reset, 0), true
	}
	return time.Now().Add(time.Minute), r.Status == http.StatusTooManyRequests || strings.Contains(message, "rate limit")
}

// UnlessRefused drops the error for something that the server does not have, or does not show to this login.
func UnlessRefused(err error) error {
	if HasStatus(err, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusGone) {
		return nil
	}
	return err
}

// UnlessFinal drops an error that waiting will not mend.
func UnlessFinal(ctx context.Context, err error) error {
	if !forge.MayPass(err) && ctx.Err() == nil {
		return nil
	}
	return err
}
