package gitea

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
)

// A transport adds the token to requests for one site, and turns a status of 400 or more into an error of the right kind.
type transport struct {
	site            forge.Address
	tokenEnv, token string
}

func newHTTPClient(site forge.Address, tokenEnv, token string) *http.Client {
	const mostRedirects = 10
	return &http.Client{
		Transport: transport{site, tokenEnv, token}, Timeout: 2 * time.Minute,
		CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
			if next.Method == earlier[0].Method && len(earlier) < mostRedirects { // a POST that became a GET would seem to work
				return nil
			}
			return apperr.Errorf("%s sends its calls on to %s://%s", site.Host, next.URL.Scheme, text.Escape(next.URL.Host)).
				WithKind(apperr.Machine).WithHint("give the remote the repository's present URL")
		},
	}
}

// RoundTrip sees each redirect too, so the token follows none to another host or port, or from https to http.
func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.EqualFold(request.URL.Host, t.site.Host) && (request.URL.Scheme == t.site.Scheme || request.URL.Scheme == "https") {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "token "+t.token)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	defer response.Body.Close()
	return nil, t.explainStatus(response)
}

func tokenHint(tokenEnv string) string {
	return "set " + tokenEnv + ` to a token from Gitea's Settings, Applications, that may write "issue" and "repository", ` +
		`and read "user" and "organization"`
}

func (t transport) explainStatus(response *http.Response) error {
	var doc struct{ Message string }
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&doc) // a proxy's error page is not JSON
	status := response.StatusCode
	message := strings.ReplaceAll(cmp.Or(doc.Message, http.StatusText(status)), t.token, "***") // some versions repeat a bad token
	failure := apperr.Errorf("%w", &statusError{status, oneLine(message)})
	switch {
	case status == http.StatusTooManyRequests: // from a proxy
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		limit := &forge.RateLimit{Site: "Gitea", Until: time.Now().Add(cmp.Or(time.Duration(seconds)*time.Second, time.Minute))}
		return apperr.Errorf("%w", limit).WithKind(apperr.Retry).WithHint("nothing is lost; try again then")
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return failure.WithKind(apperr.Machine).WithHint("%s", tokenHint(t.tokenEnv))
	case status >= http.StatusInternalServerError:
		return failure.WithKind(apperr.Retry).WithHint("nothing is lost; try again")
	}
	return failure
}

type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string {
	return fmt.Sprintf("Gitea answered %d: %s", e.status, e.message)
}

func (e *statusError) Is(target error) bool {
	return target == forge.ErrNotFound && e.status == http.StatusNotFound || target == forge.ErrLogin && e.status == http.StatusUnauthorized
}

func hasStatus(err error, statuses ...int) bool {
	failure, ok := errors.AsType[*statusError](err)
	return ok && slices.Contains(statuses, failure.status)
}

// unlessRefused drops the error for something that the server does not have, or does not show to this login.
func unlessRefused(err error) error {
	if hasStatus(err, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed) {
		return nil
	}
	return err
}

// explain finds the transport's error in a call's. Any other means that no whole answer came.
func explain(err error) error {
	if own, ok := errors.AsType[*apperr.Error](err); ok {
		return own
	} else if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return apperr.Errorf("Gitea cannot be reached: %s", oneLine(err.Error())).WithKind(apperr.Retry).
		WithHint("nothing is lost; try again when it answers")
}

func oneLine(s string) string {
	return text.Escape(text.Clip(strings.Join(strings.Fields(s), " "), 300))
}
