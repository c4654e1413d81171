package sandbox

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
)

// A sandbox installs from a private registry without having its login. The proxy answers in the registry's place, with
// a certificate that only sandboxes trust, and adds the login to each request that only reads. So addresses stay as
// they are, and with them the lock files.

// A login is the user's to the part of a host that begins with path.
type login struct {
	scheme        string
	host          Address
	path          string // it ends in a slash
	authorization string // the value of that header
}

// schemeOfLogin returns "http" or "https" if the user has a login to the host, and otherwise "".
func (r Registries) schemeOfLogin(host Address) string {
	for _, l := range r.logins {
		if l.host.covers(host) {
			return l.scheme
		}
	}
	return ""
}

// loginFor returns the login with the longest path that covers a URL.
func (r Registries) loginFor(u *url.URL) (found login) {
	host, _ := AddressOfURL(u.String())
	if strings.Contains(u.Path, "/..") || strings.ContainsAny(u.Path, `\;%`) { // a server may read these as a way up
		return found
	}
	for _, l := range r.logins {
		if l.scheme == u.Scheme && l.host.covers(host) && strings.HasPrefix(u.Path+"/", l.path) && len(l.path) > len(found.path) {
			found = l
		}
	}
	// An index may keep its files elsewhere on its host. A forge's archives of repositories are no packages.
	for _, l := range r.logins {
		if found.path == "" && l.scheme == u.Scheme && l.host.covers(host) && isPackage(u.Path) && !strings.Contains(u.Path, "/archive") {
			found = l
		}
	}
	return found
}

func isPackage(path string) bool {
	endings := []string{".tgz", ".tar.gz", ".whl", ".whl.metadata", ".zip", ".crate", "/download"}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(path, ending) })
}

// isFetch reports whether a request is git's for the objects of a repository, which Go makes for a private module.
func isFetch(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/git-upload-pack") && r.URL.RawQuery == ""
}

// relay passes on a request, whose URL is absolute.
func (r Registries) relay(w http.ResponseWriter, request *http.Request) {
	isRead := (request.Method == http.MethodGet || request.Method == http.MethodHead) && !request.URL.Query().Has("_method")
	transport := http.RoundTripper(r.transport())
	if (isRead || isFetch(request)) && r.loginFor(request.URL).path != "" {
		transport = loggedIn{r}
	}
	relay := httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: transport, FlushInterval: -1, ErrorLog: quietLog()}
	relay.ServeHTTP(w, request)
}

// loggedIn makes a request with the user's login. It follows redirects, as many registries keep their files on another host.
type loggedIn struct{ Registries }

func (t loggedIn) RoundTrip(from *http.Request) (*http.Response, error) {
	to := *from.URL
	to.User, to.Host = nil, strings.TrimSuffix(to.Host, map[string]string{"http": ":80", "https": ":443"}[to.Scheme])
	request, err := http.NewRequestWithContext(from.Context(), from.Method, to.String(), nil)
	if err != nil {
		return nil, err
	}
	// Another header could make a server take a read for a write, or give out an answer in pieces.
	kept := []string{"Accept", "User-Agent", "If-None-Match", "If-Modified-Since", "Git-Protocol"}
	if isFetch(from) {
		request.Body, request.ContentLength, kept = from.Body, from.ContentLength, append(kept, "Content-Type", "Content-Encoding")
	} else if isPackage(to.Path) {
		kept = append(kept, "Range", "Accept-Encoding")
	}
	for _, name := range kept {
		if value := from.Header.Get(name); value != "" {
			request.Header.Set(name, value)
		}
	}
	l := t.loginFor(&to)
	request.Header.Set("Authorization", l.authorization)
	client := http.Client{Transport: t.transport(), CheckRedirect: func(next *http.Request, before []*http.Request) error {
		// A certificate proves that the other host is not some server of the user's own machine.
		if len(before) > 10 || next.URL.Host != to.Host && next.URL.Scheme != "https" {
			return http.ErrUseLastResponse
		}
		next.Header.Del("Authorization")
		if l := t.loginFor(next.URL); l.path != "" {
			next.Header.Set("Authorization", l.authorization)
		}
		return nil
	}}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	response.Header.Del("Set-Cookie")
	var body []byte
	if !isPackage(to.Path) && !isFetch(from) {
		// Some registries have a page that prints the caller's login, to paste into a settings file.
		const largestIndex = 256 << 20
		body, err = io.ReadAll(http.MaxBytesReader(nil, response.Body, largestIndex))
		response.Body.Close()
		response.Body = io.NopCloser(bytes.NewReader(body))
	}
	if err == nil && (l.isIn(body) || l.isIn(fmt.Append(nil, response.Header))) {
		err = errors.New("the answer has the user's login in it")
	}
	if err != nil {
		response.Body.Close()
		return nil, err
	}
	return response, nil
}

func (l login) isIn(answer []byte) bool {
	kind, secret, _ := strings.Cut(l.authorization, " ")
	spellings := []string{cmp.Or(secret, kind)}
	if pair, err := base64.StdEncoding.DecodeString(secret); kind == "Basic" && err == nil {
		user, password, _ := strings.Cut(string(pair), ":")
		spellings = append(spellings, cmp.Or(password, user), base64.StdEncoding.EncodeToString([]byte(password)))
	}
	const shortest = 12 // a shorter one may be there by chance
	return slices.ContainsFunc(spellings, func(s string) bool { return len(s) >= shortest && bytes.Contains(answer, []byte(s)) })
}
