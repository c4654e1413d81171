package rest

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
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
)

// A Client is a forge's client.
type Client interface{ API() API }

// An API says how to ask about one repository.
type API struct {
	Tool
	Host  string
	Root  string   // the repository's path
	Flags []string // of every call
	// Exec runs the tool with some input. It returns the standard output, also when the tool fails.
	Exec   func(ctx context.Context, stdin []byte, args ...string) ([]byte, error)
	Memory *Memory
}

// Memory is what a Client keeps from one call to the next.
type Memory struct {
	replies replies
	quota   atomic.Pointer[forge.Quota]
}

// Quota is what the latest reply said of the limit on REST calls. A server may have none.
func (m *Memory) Quota() forge.Quota { return *cmp.Or(m.quota.Load(), &forge.Quota{}) }

// A Response is what the API answered.
type Response struct {
	Status int
	Body   []byte
	Header textproto.MIMEHeader
}

// rateLimit reads one of the headers about the rate limit, which go by two names.
func (r Response) rateLimit(name string) string {
	return cmp.Or(r.Header.Get("X-Ratelimit-"+name), r.Header.Get("Ratelimit-"+name))
}

func (r Response) quota() *forge.Quota {
	number := func(name string) int {
		n, _ := strconv.Atoi(r.rateLimit(name))
		return n
	}
	return &forge.Quota{Limit: number("Limit"), Left: number("Remaining"), Reset: time.Unix(int64(number("Reset")), 0)}
}

// Request makes one call, and waits out a short rate limit. A status of 400 or more is an error. The path is under the
// repository's if it is empty or starts with a slash.
func Request(ctx context.Context, c Client, method, path string, body []byte, flags ...string) (Response, error) {
	const maxWait, maxTries = time.Minute, 3
	for try := 1; ; try++ {
		r, err := c.API().request(ctx, method, path, body, flags)
		limit, isLimited := errors.AsType[*forge.RateLimit](err)
		if !isLimited || try == maxTries || time.Until(limit.Until) > maxWait {
			return r, err
		}
		select {
		case <-time.After(time.Until(limit.Until)):
		case <-ctx.Done():
			return r, ctx.Err()
		}
	}
}

func (a API) request(ctx context.Context, method, path string, body []byte, flags []string) (Response, error) {
	if path == "" || path[0] == '/' {
		path = a.Root + path
	}
	args := slices.Concat([]string{"api", "--include", "--method", method}, a.Flags, []string{path}, flags)
	if body != nil {
		args = append(args, "--header", "Content-Type: application/json", "--input", "-")
	}
	out, err := a.Exec(ctx, body, args...)
	r, isResponse := parseResponse(out)
	if r.rateLimit("Limit") != "" && cmp.Or(r.rateLimit("Resource"), "core") == "core" {
		a.Memory.quota.Store(r.quota())
	}
	switch {
	case !isResponse:
		return r, cmp.Or(err, errors.New(a.Name+" printed no response"))
	case r.Status == http.StatusNotModified: // the tools take that for a failure
		return r, nil
	case r.Status >= http.StatusBadRequest:
		return r, r.Failure(a.Site, fmt.Sprintf(`run "%s auth login --hostname %s"`, a.Name, a.Host),
			fmt.Sprintf(`"%s auth status" shows the login and its scopes`, a.Name))
	}
	return r, err
}

// parseResponse reads what "api --include" prints. glab prints its warnings before that.
func parseResponse(out []byte) (r Response, ok bool) {
	reader := textproto.NewReader(bufio.NewReader(bytes.NewReader(out)))
	line, err := reader.ReadLine()
	for err == nil && !strings.HasPrefix(line, "HTTP/") {
		line, err = reader.ReadLine()
	}
	words := strings.Fields(line)
	if len(words) < 2 {
		return r, false
	}
	r.Status, _ = strconv.Atoi(words[1])
	r.Header, err = reader.ReadMIMEHeader()
	r.Body, _ = io.ReadAll(reader.R) // reading from memory cannot fail
	return r, err == nil
}

func decode[T any](c Client, r Response, err error) (T, error) {
	var doc T
	if err != nil {
		return doc, err
	}
	if err := json.Unmarshal(r.Body, &doc); err != nil {
		return doc, Unreachable(c.API().Site, "its answer is not what the API gives: "+err.Error())
	}
	return doc, nil
}

// Send makes a call that has a body.
func Send[T, Body any](ctx context.Context, c Client, method, path string, body Body) (T, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return *new(T), err
	}
	r, err := Request(ctx, c, method, path, data)
	return decode[T](c, r, err)
}

// Query asks the GraphQL API. The document is empty if the forge refuses the query, as an older server or a narrow token may.
func Query[T, Variables any](ctx context.Context, c Client, text string, variables Variables) (T, error) {
	var answer struct {
		Data   T
		Errors []struct{ Type string }
	}
	body, err := json.Marshal(struct {
		Query     string    `json:"query"`
		Variables Variables `json:"variables"`
	}{text, variables})
	if err != nil {
		return answer.Data, err
	}
	r, err := Request(ctx, c, http.MethodPost, "graphql", body)
	if r.Status == http.StatusOK && json.Unmarshal(r.Body, &answer) == nil { // the tool fails if the answer lists errors
		if len(answer.Errors) > 0 && answer.Errors[0].Type == "RATE_LIMITED" {
			return answer.Data, Unreachable(c.API().Site, "its rate limit for GraphQL is reached")
		}
		return answer.Data, nil
	}
	_, err = decode[T](c, r, err)
	return answer.Data, UnlessRefused(err)
}
