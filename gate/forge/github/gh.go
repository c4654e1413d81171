// Package github is GitHub as a forge.Forge and a forge.Tracker.
//
// Every call runs the user's own gh, with their login, and asks the REST API where that has the answer. The package stores no token.
package github

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/text"
)

const (
	apiVersion  = "2022-11-28" // a later version has no merge_commit_sha
	callTimeout = 2 * time.Minute
	pageSize    = 100 // the most that GitHub gives
)

// A Client asks about one repository. Its methods may be called from several goroutines.
type Client struct {
	Repository
	// GH runs gh with some input. It returns the standard output, also when gh fails.
	GH func(ctx context.Context, stdin []byte, args ...string) ([]byte, error)

	replies replies
	quota   atomic.Pointer[forge.Quota]
	writers sync.Map // a permission by login
	login   knownLogin
}

// Open finds the repository that gh resolves in a checkout.
func Open(ctx context.Context, dir string) (*Client, error) {
	// "gh api" would fill in the repository's name, but not its host.
	out, err := run(ctx, dir, nil, "browse", "--no-browser")
	if err != nil {
		return nil, err
	}
	repository, ok := ParseRemote(strings.TrimSpace(string(out)))
	if !ok {
		return nil, fmt.Errorf("gh gave %s, which is not a repository's address", text.QuoteShort(string(out)))
	}
	gh := func(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
		return run(ctx, dir, stdin, args...)
	}
	return &Client{Repository: repository, GH: gh}, nil
}

// Status says whether gh is installed, and in which version.
func Status(ctx context.Context) (string, error) {
	out, err := run(ctx, "", nil, "--version")
	if errors.Is(err, errMissing) {
		return "not installed; only issues and pull requests need it", nil
	}
	version, _, _ := strings.Cut(strings.TrimPrefix(string(out), "gh version "), " ")
	return "version " + version + `; "gh auth status" checks its login`, err
}

func (c *Client) Quota() forge.Quota { return *cmp.Or(c.quota.Load(), &forge.Quota{}) }

// noteQuota keeps what a reply says of the limit on REST calls. A server may have none.
func (c *Client) noteQuota(r response) {
	number := func(name string) int {
		n, _ := strconv.Atoi(r.header.Get("X-Ratelimit-" + name))
		return n
	}
	if r.header.Get("X-Ratelimit-Resource") == "core" {
		c.quota.Store(&forge.Quota{Limit: number("Limit"), Left: number("Remaining"), Reset: time.Unix(int64(number("Reset")), 0)})
	}
}

// run returns gh's standard output, also when gh fails.
func run(ctx context.Context, dir string, stdin []byte, args ...string) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	cmd := exec.CommandContext(limited, "gh", args...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = dir, bytes.NewReader(stdin), time.Second
	cmd.Env = append(proc.WithoutGitVariables(os.Environ()),
		"GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_FORCE_TTY=", "CLICOLOR_FORCE=0", "GH_DEBUG=0")
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return stdout.Bytes(), nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		return nil, unreachable("no answer in " + callTimeout.String())
	}
	return stdout.Bytes(), explainFailure(err, stderr.String())
}

type response struct {
	status int
	header textproto.MIMEHeader
	body   []byte
}

// request makes one call, and waits out a short rate limit. A status of 400 or more is an error. The path is under the
// repository's if it is empty or starts with a slash.
func (c *Client) request(ctx context.Context, method, path string, body []byte, flags ...string) (response, error) {
	return forge.WaitOutLimit(ctx, func() (response, error) { return c.requestOnce(ctx, method, path, body, flags) })
}

func (c *Client) requestOnce(ctx context.Context, method, path string, body []byte, flags []string) (response, error) {
	if path == "" || path[0] == '/' {
		path = "repos/" + c.FullName() + path
	}
	args := append([]string{
		"api", "--include", "--hostname", c.Host, "--method", method, "--header", "X-GitHub-Api-Version: " + apiVersion, path,
	}, flags...)
	if body != nil {
		args = append(args, "--input", "-")
	}
	out, err := c.GH(ctx, body, args...)
	r, isResponse := parseResponse(out)
	c.noteQuota(r)
	switch {
	case !isResponse:
		return r, cmp.Or(err, errors.New("gh printed no response"))
	case r.status == http.StatusNotModified: // gh takes that for a failure
		return r, nil
	case r.status >= http.StatusBadRequest:
		return r, c.explainStatus(r)
	}
	return r, err
}

// parseResponse reads what "gh api --include" prints.
func parseResponse(out []byte) (r response, ok bool) {
	reader := textproto.NewReader(bufio.NewReader(bytes.NewReader(out)))
	line, _ := reader.ReadLine()
	words := strings.Fields(line)
	if len(words) < 2 || !strings.HasPrefix(line, "HTTP/") {
		return r, false
	}
	r.status, _ = strconv.Atoi(words[1])
	header, err := reader.ReadMIMEHeader()
	r.header = header
	r.body, _ = io.ReadAll(reader.R) // reading from memory cannot fail
	return r, err == nil
}

func decode[T any](r response, err error) (T, error) {
	var doc T
	if err != nil {
		return doc, err
	}
	if err := json.Unmarshal(r.body, &doc); err != nil {
		return doc, unreachable("its answer is not what the API gives: " + err.Error())
	}
	return doc, nil
}

func send[T, Body any](ctx context.Context, c *Client, method, path string, body Body) (T, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return *new(T), err
	}
	return decode[T](c.request(ctx, method, path, data))
}
