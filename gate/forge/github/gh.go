// Package github is GitHub as a forge.Forge and a forge.Tracker.
//
// Every call runs the user's own gh, with their login, and asks the REST API where that has the answer. The package stores no token.
package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/wavedeck/wavedeck/gate/forge/rest"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
)

const apiVersion = "2022-11-28" // a later version has no merge_commit_sha

var gh = rest.Tool{Name: "gh", Site: "GitHub", Home: "https://cli.github.com"}

// A Client asks about one repository. Its methods may be called from several goroutines.
type Client struct {
	Repository
	// GH runs gh with some input. It returns the standard output, also when gh fails.
	GH func(ctx context.Context, stdin []byte, args ...string) ([]byte, error)

	rest.Memory
	writers rest.Logins[permission]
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
	runHere := func(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
		return run(ctx, dir, stdin, args...)
	}
	return &Client{Repository: repository, GH: runHere}, nil
}

// Status says whether gh is installed, and in which version. In a workflow, it fails for a token that may be the workflow's own.
func Status(ctx context.Context) (string, error) {
	const ofAnApp = "ghs_"
	token := cmp.Or(os.Getenv("GH_TOKEN"), os.Getenv("GITHUB_TOKEN"), os.Getenv("GH_ENTERPRISE_TOKEN"))
	if os.Getenv("GITHUB_ACTIONS") == "true" && strings.HasPrefix(token, ofAnApp) {
		return "", apperr.Errorf("gh seems to have the workflow's own token, whose pull requests and pushes start no CI").
			WithHint("set GH_TOKEN to the token of a bot's account; that of your own GitHub App looks the same, and works")
	}
	return gh.Status(run(ctx, "", nil, "--version"))
}

// run returns gh's standard output, also when gh fails.
func run(ctx context.Context, dir string, stdin []byte, args ...string) ([]byte, error) {
	const exitLoggedOut = 4
	env := []string{"GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_FORCE_TTY=", "CLICOLOR_FORCE=0", "GH_DEBUG=0"}
	return gh.Run(ctx, dir, env, stdin, args, func(exitCode int, stderr string) error {
		says := func(phrase string) bool { return strings.Contains(stderr, phrase) }
		switch {
		case exitCode == exitLoggedOut, says("HTTP 401"):
			return gh.LoggedOut()
		case says("git remotes"), says("HTTP 404"):
			return apperr.Errorf("gh finds no GitHub repository here: %s", stderr).WithKind(apperr.Machine).
				WithHint(`add a remote for it, and run "gh auth login" for its host`)
		}
		return nil
	})
}

func (c *Client) API() rest.API {
	flags := []string{"--hostname", c.Host, "--header", "X-GitHub-Api-Version: " + apiVersion}
	return rest.API{Tool: gh, Host: c.Host, Root: "repos/" + c.FullName(), Flags: flags, Exec: c.GH, Memory: &c.Memory}
}

// download returns a file's bytes.
func (c *Client) download(ctx context.Context, address string) ([]byte, error) {
	// A newer gh prints escape sequences only with this flag, and an older one does not have the flag.
	const flag = "--allow-escape-sequences"
	r, err := rest.Request(ctx, c, http.MethodGet, address, nil, flag)
	if err != nil && strings.Contains(err.Error(), "unknown flag: "+flag) {
		r, err = rest.Request(ctx, c, http.MethodGet, address, nil)
	}
	if err != nil {
		return nil, err
	}
	return r.Body, nil
}
