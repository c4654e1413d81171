// Package gitea is Gitea, and its fork Forgejo, as a forge.Forge and a forge.Tracker.
//
// It asks through Gitea's own SDK. The token stays in memory, and goes to no host but the repository's.
package gitea

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"path"
	"strconv"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
	"github.com/wavedeck/wavedeck/internal/apperr"
)

// pageSize is the most items that Gitea gives at once, unless its owner has changed that.
const pageSize = 50

// A Client asks about one repository. Its methods may be called from several goroutines.
type Client struct {
	address     forge.Address
	root        string // the site's URL, which may end in a folder
	owner, name string
	http        *http.Client

	writers  rest.Logins[bool]
	selves   rest.Logins[bool]
	blockers blockers
}

// Open returns a client for the repository at a web address. tokenEnv names the variable that the token came from.
func Open(address forge.Address, tokenEnv, token string) (*Client, error) {
	if token = strings.TrimSpace(token); token == "" {
		return nil, apperr.Errorf("%w to %s, as $%s is not set", forge.ErrLogin, address.Host, tokenEnv).WithKind(apperr.Machine).
			WithHint("%s", tokenHint(tokenEnv))
	}
	c := &Client{address: address, http: newHTTPClient(address, tokenEnv, token)}
	c.owner, c.name = ownerAndName(address)
	c.root = strings.TrimSuffix(address.String(), "/"+c.fullName())
	return c, nil
}

func ownerAndName(a forge.Address) (owner, name string) {
	return path.Base(path.Dir(a.Path)), path.Base(a.Path)
}

func (c *Client) fullName() string { return c.owner + "/" + c.name }

// IsAt does not compare ports or folders, since those of ssh differ from the web's.
func (c *Client) IsAt(remoteURL string) bool {
	there, ok := forge.ParseAddress(remoteURL)
	owner, name := ownerAndName(there)
	return ok && there.WithoutPort() == c.address.WithoutPort() && strings.EqualFold(owner+"/"+name, c.fullName())
}

// Ping checks that the login works and can see the repository.
func (c *Client) Ping(ctx context.Context) error {
	_, err := c.repository(ctx)
	if rest.HasStatus(err, http.StatusNotFound) {
		return apperr.Errorf("your token sees no repository at %s", c.address).WithKind(apperr.Machine).
			WithHint("check the remote's URL, and that the token's user may read it")
	}
	return err
}

func (c *Client) repository(ctx context.Context) (*sdk.Repository, error) {
	return result(c.api(ctx).GetRepo(c.owner, c.name))
}

// Quota is zero, as Gitea does not limit calls.
func (c *Client) Quota() forge.Quota { return forge.Quota{} }

// api returns the SDK's client, which holds a context and so serves one call.
func (c *Client) api(ctx context.Context) *sdk.Client {
	// With no version to check, this asks nothing and cannot fail. Forgejo's numbers are not Gitea's.
	api, _ := sdk.NewClient(c.root, sdk.SetHTTPClient(c.http), sdk.SetContext(ctx), sdk.SetGiteaVersion(""))
	return api
}

// result is what a call of the SDK gave.
func result[T any](doc T, _ *sdk.Response, err error) (T, error) { return doc, explain(err) }

// list reads every page of a list.
func list[T any](read func(sdk.ListOptions) ([]T, *sdk.Response, error)) (all []T, _ error) {
	for number := 1; ; number++ {
		page, response, err := read(sdk.ListOptions{Page: number, PageSize: pageSize})
		if err != nil {
			return nil, explain(err)
		}
		all = append(all, page...)
		total, err := strconv.Atoi(response.Header.Get("X-Total-Count"))
		if isCounted := err == nil; len(page) == 0 || isCounted && len(all) >= total || !isCounted && len(page) < pageSize {
			return all, nil
		}
	}
}

// download reads what is at a path of the site, for which the SDK has no call.
func (c *Client) download(ctx context.Context, path string) ([]byte, error) {
	const mostBytes = 64 << 20
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.root+path, nil)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, explain(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, mostBytes))
	return data, explain(err)
}

// get is download for JSON.
func get[T any](ctx context.Context, c *Client, path string) (doc T, _ error) {
	data, err := c.download(ctx, path)
	if err != nil {
		return doc, err
	}
	return doc, explain(json.Unmarshal(data, &doc))
}
