package github

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
)

var errMissing = apperr.New(apperr.Machine, "gh, GitHub's command-line tool, is needed and is not on PATH")

// exitLoggedOut is gh's exit status when it has no login.
const exitLoggedOut = 4

type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string {
	return fmt.Sprintf("GitHub answered %d: %s", e.status, e.message)
}

func (e *statusError) Is(target error) bool {
	return target == forge.ErrNotFound && (e.status == http.StatusNotFound || e.status == http.StatusGone)
}

func hasStatus(err error, statuses ...int) bool {
	failure, ok := errors.AsType[*statusError](err)
	return ok && slices.Contains(statuses, failure.status)
}

func oneLine(s string) string {
	return text.Escape(text.Clip(strings.Join(strings.Fields(s), " "), 300))
}

func unreachable(why string) error {
	return apperr.Errorf("GitHub cannot be reached: %s", oneLine(why)).WithKind(apperr.Retry).
		WithHint("nothing is lost; try again when it answers")
}

// explainFailure explains a run of gh that failed, from its exit status and what it said.
func explainFailure(err error, stderr string) error {
	if errors.Is(err, exec.ErrNotFound) {
		return apperr.Errorf("%w", errMissing).WithHint(`install it from https://cli.github.com, then run "gh auth login"`)
	}
	exit, ran := errors.AsType[*exec.ExitError](err)
	says := func(phrase string) bool { return strings.Contains(stderr, phrase) }
	switch {
	case !ran:
		return apperr.Errorf("gh cannot be run: %w", err).WithKind(apperr.Machine)
	case exit.ExitCode() == exitLoggedOut, says("HTTP 401"):
		return apperr.Errorf("gh is not logged in").WithKind(apperr.Machine).WithHint(`run "gh auth login"`)
	case says("git remotes"), says("HTTP 404"):
		return apperr.Errorf("gh finds no GitHub repository here: %s", oneLine(stderr)).WithKind(apperr.Machine).
			WithHint(`add a remote for it, and run "gh auth login" for its host`)
	}
	return unreachable(cmp.Or(stderr, err.Error()))
}

// explainStatus explains a response whose status is 400 or more.
func (c *Client) explainStatus(r response) error {
	var doc struct {
		Message string
		Errors  []struct{ Message string }
	}
	_ = json.Unmarshal(r.body, &doc) // a proxy's error page is not JSON
	message := cmp.Or(doc.Message, http.StatusText(r.status))
	for _, detail := range doc.Errors {
		message += "; " + detail.Message
	}
	failure := apperr.Errorf("%w", &statusError{r.status, oneLine(message)})
	if until, isLimited := limitedUntil(r, message); isLimited {
		return apperr.Errorf("%w", &forge.RateLimit{Site: "GitHub", Until: until}).WithKind(apperr.Retry).WithHint("nothing is lost; try again then")
	}
	switch {
	case r.status == http.StatusUnauthorized:
		return failure.WithKind(apperr.Machine).WithHint(`run "gh auth login --hostname %s"`, c.Host)
	case r.status == http.StatusForbidden:
		return failure.WithKind(apperr.Machine).WithHint(`"gh auth status" shows the login and its scopes`)
	case r.status >= http.StatusInternalServerError:
		return failure.WithKind(apperr.Retry).WithHint("nothing is lost; try again")
	}
	return failure
}

func limitedUntil(r response, message string) (until time.Time, isLimited bool) {
	if r.status != http.StatusForbidden && r.status != http.StatusTooManyRequests {
		return until, false
	}
	if seconds, err := strconv.Atoi(r.header.Get("Retry-After")); err == nil {
		return time.Now().Add(time.Duration(seconds) * time.Second), true
	}
	reset, err := strconv.ParseInt(r.header.Get("X-Ratelimit-Reset"), 10, 64)
	if err == nil && r.header.Get("X-Ratelimit-Remaining") == "0" {
		return time.Unix(reset, 0), true
	}
	return time.Now().Add(time.Minute), r.status == http.StatusTooManyRequests || strings.Contains(message, "rate limit")
}
