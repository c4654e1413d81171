// Package gitlabtest is a fake GitLab. It has one project, in a subgroup, with a real bare repository behind it.
//
// If GITLAB_CLIENT names the source folder of GitLab's own Go client, every REST exchange with the fake is checked against it.
package gitlabtest

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wavedeck/wavedeck/gate/forge/gitlab"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

// The fake's host, its project, and its users. Any other login is a stranger's.
const (
	Host   = "gitlab.test"
	Path   = "shop/web/r"
	Self   = "me"
	Writer = "wendy"
	Reader = "rita"
	Bot    = "project_1_bot_review" // it has a writer's role

	webURL = "https://" + Host + "/" + Path
	token  = "glpat-fake"
)

// A Server is the fake. Its exported methods act as the people and the CI on GitLab's side.
type Server struct {
	Bare *gittest.Repo
	// These may be set between calls.
	Visibility    string
	NeedsPipeline bool
	NoGraphQL     bool
	// CI, if set, gives the jobs of a merge request's head that has no pipeline yet.
	CI func(commit string) []Job

	t      testing.TB
	root   string // holds PATH.git
	routes http.Handler

	mu            sync.Mutex
	issues, pulls []*item // each has its own numbers, from 1
	projects      []string
	users         []string
	pipelines     []*Pipeline
	lastID        int
	actions       []string
	faults        []fault
	exchanges     []exchange
}

// New makes a fake, pushes the checkout's main branch to it, and makes it the remote "origin".
func New(t testing.TB, checkout *gittest.Repo) *Server {
	t.Helper()
	s := &Server{t: t, root: gittest.TempDir(t), Visibility: "public"}
	s.routes = s.handler()
	t.Cleanup(func() {
		defer s.lock()()
		checkExchanges(t, s.exchanges)
	})
	// The remote has the URL that a real one would, and this stands in for ssh.
	checkout.Git("config", "core.sshCommand", `f() { cd '`+s.root+`' && eval "exec git ${2#git-}"; }; f`)
	checkout.Git("config", "ssh.variant", "simple")
	s.Bare = s.AddRemote(checkout, "origin", Path)
	checkout.Git("push", "--quiet", "--set-upstream", "origin", "main")
	return s
}

// AddRemote makes an empty project, such as a fork, and adds it to the checkout as a remote.
func (s *Server) AddRemote(checkout *gittest.Repo, remote, path string) *gittest.Repo {
	defer s.lock()()
	s.projects = append(s.projects, path)
	bare := s.repoOf(len(s.projects))
	checkout.Git("init", "--quiet", "--bare", "--template=", bare.Dir)
	checkout.Git("remote", "add", remote, "git@"+Host+":"+path+".git")
	return bare
}

func (s *Server) repoOf(project int) *gittest.Repo {
	return gittest.At(s.t, filepath.Join(s.root, s.projects[project-1]+".git"))
}

// Client returns a client whose calls go straight to the fake, with no glab.
func (s *Server) Client() *gitlab.Client {
	s.t.Helper()
	c, err := gitlab.OpenWith(s.t.Context(), Host, Path, s.callAsGlab)
	if err != nil {
		s.t.Fatal(err)
	}
	return c
}

// callAsGlab does what "glab api --include --method METHOD PATH" does.
func (s *Server) callAsGlab(_ context.Context, stdin []byte, args ...string) ([]byte, error) {
	address := strings.Replace("/api/v4/"+args[4], "/v4/graphql", "/graphql", 1)
	request, w := httptest.NewRequest(args[3], address, bytes.NewReader(stdin)), httptest.NewRecorder()
	request.Header.Set("Private-Token", token)
	for i, arg := range args[1:] {
		if name, value, _ := strings.Cut(arg, ": "); args[i] == "--header" {
			request.Header.Set(name, value)
		}
	}
	s.routes.ServeHTTP(w, request)
	return httputil.DumpResponse(w.Result(), true)
}

// Serve listens on loopback, and returns the variables that log the real glab in there. It fails the test unless loopback
// is the only network.
func (s *Server) Serve() (env []string) {
	s.t.Helper()
	links, err := net.Interfaces()
	if err != nil || slices.ContainsFunc(links, func(l net.Interface) bool { return l.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp }) {
		s.t.Fatalf("glab must run where there is only loopback, not with %v: %v", links, err)
	}
	server := httptest.NewServer(s.routes)
	s.t.Cleanup(server.Close)
	config := fmt.Sprintf("check_update: false\ntelemetry: false\nhosts:\n  %s:\n    api_host: %s\n    api_protocol: http\n    token: %s\n",
		Host, server.Listener.Addr(), token)
	if err := os.WriteFile(filepath.Join(s.root, "config.yml"), []byte(config), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return []string{"GLAB_CONFIG_DIR=" + s.root, "GLAB_CHECK_UPDATE=false", "GITLAB_HOST=", "GITLAB_TOKEN=", "GITLAB_ACCESS_TOKEN=", "OAUTH_TOKEN="}
}

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *Server) newID() int {
	s.lastID++
	return s.lastID
}

type fault struct {
	request string
	status  int
	header  []string
}

// FailNext makes the next request whose "METHOD PATH" contains the given text fail. The header is name, value, name, value...
func (s *Server) FailNext(request string, status int, header ...string) {
	defer s.lock()()
	s.faults = append(s.faults, fault{request, status, header})
}

// Requests counts the requests that the fake has carried out.
func (s *Server) Requests() int {
	defer s.lock()()
	return len(s.exchanges)
}

// Actions lists the quick actions in all that was posted. As GitLab's oldest rule has it, any line may be one.
func (s *Server) Actions() []string {
	defer s.lock()()
	return slices.Clone(s.actions)
}

func (s *Server) noteActions(text string) {
	text = strings.TrimSpace(strings.ReplaceAll(text, "\r", ""))
	s.actions = append(s.actions, regexp.MustCompile(`(?m)^/\w+( .*|\s*)$`).FindAllString(text, -1)...)
}
