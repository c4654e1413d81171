// Package github is GitHub as a forge.Forge and a forge.Tracker.
//
// Every call runs the user's own gh, with their login, and asks the REST API. The package stores no token.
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
	"net/url"
	"os"
	"os/exec"
	"slices"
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
	dir string

	calls   atomic.Int64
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
	return &Client{Repository: repository, dir: dir}, nil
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

func (c *Client) Calls() int { return int(c.calls.Load()) }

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

// request makes one call about the repository, and waits out a short rate limit. A status of 400 or more is an error.
func (c *Client) request(ctx context.Context, method, path string, body []byte, flags ...string) (response, error) {
	return forge.WaitOutLimit(ctx, func() (response, error) { return c.requestOnce(ctx, method, path, body, flags) })
}

func (c *Client) requestOnce(ctx context.Context, method, path string, body []byte, flags []string) (response, error) {
	args := append([]string{
		"api", "--include", "--hostname", c.Host, "--method", method, "--header", "X-GitHub-Api-Version: " + apiVersion,
		"repos/" + c.FullName() + path,
	}, flags...)
	if body != nil {
		args = append(args, "--input", "-")
	}
	c.calls.Add(1)
	out, err := run(ctx, c.dir, body, args...)
	r, isResponse := parseResponse(out)
	switch {
	case !isResponse:
		return r, cmp.Or(err, errors.New("gh printed no response"))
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

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return decode[T](c.request(ctx, http.MethodGet, path, nil))
}

func send[T, Body any](ctx context.Context, c *Client, method, path string, body Body) (T, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return *new(T), err
	}
	return decode[T](c.request(ctx, method, path, data))
}

// pages reads every page of a list. It counts pages itself, because each gh prints --paginate differently.
func pages[Page any](ctx context.Context, c *Client, path string, query url.Values) ([]Page, error) {
	var all []Page
	for number := 1; ; number++ {
		address := fmt.Sprintf("%s?per_page=%d&page=%d&%s", path, pageSize, number, query.Encode())
		r, err := c.request(ctx, http.MethodGet, strings.TrimSuffix(address, "&"), nil)
		page, err := decode[Page](r, err)
		if err != nil {
			return nil, err
		}
		all = append(all, page)
		if !strings.Contains(r.header.Get("Link"), `rel="next"`) {
			return all, nil
		}
	}
}

func list[T any](ctx context.Context, c *Client, path string, query url.Values) ([]T, error) {
	all, err := pages[[]T](ctx, c, path, query)
	return slices.Concat(all...), err
}
