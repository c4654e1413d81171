package rest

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

// PageSize is the most items that one call gives.
const PageSize = 100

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

// read makes a conditional request, which has no body, and which GitHub does not count, if nothing has changed. It also reports whether a next page
// may follow.
func read[T any](ctx context.Context, c Client, path string) (doc T, mayHaveNext bool, err error) {
	key := fmt.Sprintf("%T %s", doc, path)
	last := c.API().Memory.replies.find(key)
	var flags []string
	if last.etag != "" {
		flags = []string{"--header", "If-None-Match: " + last.etag}
	}
	r, err := Request(ctx, c, http.MethodGet, path, nil, flags...)
	if err == nil && r.Status == http.StatusNotModified {
		c.API().Memory.replies.keep(key, last)
		err = json.Unmarshal(last.document, &doc)
		items := reflect.ValueOf(doc)
		isFull := items.Kind() == reflect.Slice && items.Len() == PageSize // it does not change when a page is added after it
		return doc, last.hasNext || isFull, err
	}
	if doc, err = decode[T](c, r, err); err != nil {
		return doc, false, err
	}
	last = reply{etag: r.Header.Get("Etag"), hasNext: strings.Contains(r.Header.Get("Link"), `rel="next"`)}
	if last.document, err = json.Marshal(doc); err == nil && last.etag != "" {
		c.API().Memory.replies.keep(key, last)
	}
	return doc, last.hasNext, err
}

// Get reads one document.
func Get[T any](ctx context.Context, c Client, path string) (T, error) {
	doc, _, err := read[T](ctx, c, path)
	return doc, err
}

// Pages reads every page of a list. It counts pages itself, because each gh prints --paginate differently.
func Pages[Page any](ctx context.Context, c Client, path string, query url.Values) ([]Page, error) {
	var all []Page
	for number := 1; ; number++ {
		address := fmt.Sprintf("%s?per_page=%d&page=%d&%s", path, PageSize, number, query.Encode())
		page, mayHaveNext, err := read[Page](ctx, c, strings.TrimSuffix(address, "&"))
		if err != nil {
			return nil, err
		}
		if all = append(all, page); !mayHaveNext {
			return all, nil
		}
	}
}

// List reads every page of a list that is a plain array.
func List[T any](ctx context.Context, c Client, path string, query url.Values) ([]T, error) {
	all, err := Pages[[]T](ctx, c, path, query)
	return slices.Concat(all...), err
}
