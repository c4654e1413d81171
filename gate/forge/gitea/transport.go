package gitea

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/textproto"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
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
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16))   // the status says enough
	body = bytes.ReplaceAll(body, []byte(t.token), []byte("***")) // some versions repeat a bad token
	refusal := rest.Response{Status: response.StatusCode, Body: body, Header: textproto.MIMEHeader(response.Header)}
	return nil, refusal.Failure("Gitea", tokenHint(t.tokenEnv), tokenHint(t.tokenEnv))
}

func tokenHint(tokenEnv string) string {
	return "set " + tokenEnv + ` to a token from Gitea's Settings, Applications, that may write "issue" and "repository", ` +
		`and read "user" and "organization"`
}

// explain finds the transport's error in a call's. Any other means that no whole answer came.
func explain(err error) error {
	if own, ok := errors.AsType[*apperr.Error](err); ok {
		return own
	} else if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return rest.Unreachable("Gitea", err.Error())
}
