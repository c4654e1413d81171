package github

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// A reply is what a GET last gave. Its document holds only the fields that were read, which is far less.
type reply struct {
	etag     string
	document []byte
	hasNext  bool
}

// replies keeps the replies that were used most recently.
type replies struct {
	mu           sync.Mutex
	newer, older map[string]reply
}

func (r *replies) find(key string) reply {
	r.mu.Lock()
	defer r.mu.Unlock()
	if found, ok := r.newer[key]; ok {
		return found
	}
	return r.older[key]
}

func (r *replies) keep(key string, latest reply) {
	const mostKept = 8192 // about a thousand pull requests' worth
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.newer == nil || len(r.newer) == mostKept {
		r.newer, r.older = map[string]reply{}, r.newer
	}
	r.newer[key] = latest
}

// read makes a conditional request, which GitHub does not count if nothing has changed. It also reports whether a next page
// may follow.
func read[T any](ctx context.Context, c *Client, path string) (doc T, mayHaveNext bool, err error) {
	key := fmt.Sprintf("%T %s", doc, path)
	last := c.replies.find(key)
	var flags []string
	if last.etag != "" {
		flags = []string{"--header", "If-None-Match: " + last.etag}
	}
	r, err := c.request(ctx, http.MethodGet, path, nil, flags...)
	if err == nil && r.status == http.StatusNotModified {
		c.replies.keep(key, last)
		err = json.Unmarshal(last.document, &doc)
		items := reflect.ValueOf(doc)
		isFull := items.Kind() == reflect.Slice && items.Len() == pageSize // it does not change when a page is added after it
		return doc, last.hasNext || isFull, err
	}
	if doc, err = decode[T](r, err); err != nil {
		return doc, false, err
	}
	last = reply{etag: r.header.Get("Etag"), hasNext: strings.Contains(r.header.Get("Link"), `rel="next"`)}
	if last.document, err = json.Marshal(doc); err == nil {
		c.replies.keep(key, last)
	}
	return doc, last.hasNext, err
}

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	doc, _, err := read[T](ctx, c, path)
	return doc, err
}

// pages reads every page of a list. It counts pages itself, because each gh prints --paginate differently.
func pages[Page any](ctx context.Context, c *Client, path string, query url.Values) ([]Page, error) {
	var all []Page
	for number := 1; ; number++ {
		address := fmt.Sprintf("%s?per_page=%d&page=%d&%s", path, pageSize, number, query.Encode())
		page, mayHaveNext, err := read[Page](ctx, c, strings.TrimSuffix(address, "&"))
		if err != nil {
			return nil, err
		}
		if all = append(all, page); !mayHaveNext {
			return all, nil
		}
	}
}

func list[T any](ctx context.Context, c *Client, path string, query url.Values) ([]T, error) {
	all, err := pages[[]T](ctx, c, path, query)
	return slices.Concat(all...), err
}

// download returns a file's bytes.
func (c *Client) download(ctx context.Context, address string) ([]byte, error) {
	// A newer gh prints escape sequences only with this flag, and an older one does not have the flag.
	const flag = "--allow-escape-sequences"
	r, err := c.request(ctx, http.MethodGet, address, nil, flag)
	if err != nil && strings.Contains(err.Error(), "unknown flag: "+flag) {
		r, err = c.request(ctx, http.MethodGet, address, nil)
	}
	if err != nil {
		return nil, err
	}
	return r.body, nil
}

// query asks the GraphQL API. The document is empty if GitHub refuses the query, as an older server or a narrow token may.
func query[T, Variables any](ctx context.Context, c *Client, text string, variables Variables) (T, error) {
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
	r, err := c.request(ctx, http.MethodPost, "graphql", body)
	if r.status == http.StatusOK && json.Unmarshal(r.body, &answer) == nil { // gh fails if the answer lists errors
		if len(answer.Errors) > 0 && answer.Errors[0].Type == "RATE_LIMITED" {
			return answer.Data, unreachable("its rate limit for GraphQL is reached")
		}
		return answer.Data, nil
	}
	_, err = decode[T](r, err)
	return answer.Data, unlessRefused(err)
}

// unlessRefused drops the error for something that the server does not have, or does not show to this login.
func unlessRefused(err error) error {
	if hasStatus(err, http.StatusForbidden, http.StatusNotFound, http.StatusGone) {
		return nil
	}
	return err
}
