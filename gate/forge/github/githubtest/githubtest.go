// Package githubtest is a fake GitHub Enterprise server that the real gh can talk to, over a unix socket. It has one
// repository, o/r, with a real bare repository behind it. Nothing in it can reach a network.
//
// If GITHUB_DESCRIPTIONS names a folder in which npm has installed GitHub's published descriptions, every exchange with
// the fake is checked against them.
package githubtest

import (
	"bytes"
	"context"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge/github"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
	"github.com/wavedeck/wavedeck/internal/testkit/slow"
)

// The fake's host, and its users. Any other login is a stranger's.
const (
	Host   = "forge.test"
	Writer = "wendy"
	Reader = "rita"
)

// A Server is the fake. Its exported methods act as the people and the CI on GitHub's side.
type Server struct {
	Bare *gittest.Repo // o/r
	Env  []string      // points gh at the fake
	// IsReadOnly, if set before the first request, says that gh's login cannot push.
	IsReadOnly bool

	t    testing.TB
	root string // holds OWNER/r.git

	mu        sync.Mutex
	items     []*item // issues and pull requests share their numbers, from 1
	jobs      []job
	workflows []*workflow
	required  []string
	isBusy    bool
	remarks   []*remark
	uploads   [][]byte
	lastID    int
	faults    []fault
	outage    int
	forbidden []string
	quota     quota
	requests  []string
	exchanges []exchange
	ci        func(commit string) (conclusion, log string)
}

// New starts a fake, pushes the checkout's main branch to it, and makes it the remote "origin".
// It skips the test if gh is not installed.
func New(t testing.TB, checkout *gittest.Repo) *Server {
	t.Helper()
	slow.Test(t)
	if _, err := exec.LookPath("gh"); err != nil {
		t.Skip("gh is not installed")
	}
	s := newServer(t, checkout)
	s.serve(filepath.Join(s.root, "socket"))
	return s
}

// NewClient is New for a test that needs no gh. The client's calls go straight to the fake, which is far quicker.
func NewClient(t testing.TB, checkout *gittest.Repo) (*Server, *github.Client) {
	t.Helper()
	s := newServer(t, checkout)
	routes := s.routes()
	gh := func(_ context.Context, stdin []byte, args ...string) ([]byte, error) {
		return callAsGH(routes, stdin, args)
	}
	return s, &github.Client{Repository: github.Repository{Host: Host, Owner: "o", Name: "r"}, GH: gh}
}

// callAsGH does what "gh api --include" does with these arguments.
func callAsGH(routes http.Handler, stdin []byte, args []string) ([]byte, error) {
	method, address, header := "", "", http.Header{}
	for i, arg := range args[1:] {
		switch name, value, _ := strings.Cut(arg, ": "); {
		case args[i] == "--method":
			method = arg
		case args[i] == "--header":
			header.Set(name, value)
		case arg == "graphql":
			address = "/api/graphql"
		case arg[0] != '-' && arg != Host:
			address = "/api/v3/" + arg
		}
	}
	for {
		request, w := httptest.NewRequest(method, address, bytes.NewReader(stdin)), httptest.NewRecorder()
		request.Header = header
		routes.ServeHTTP(w, request)
		if address = w.Header().Get("Location"); address == "" {
			return httputil.DumpResponse(w.Result(), true)
		}
	}
}

func newServer(t testing.TB, checkout *gittest.Repo) *Server {
	t.Helper()
	root, err := os.MkdirTemp("", "gh") // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	s := &Server{t: t, root: root, quota: quota{limit: math.MaxInt32}}
	socket := filepath.Join(root, "socket")
	t.Cleanup(func() {
		defer s.lock()()
		checkExchanges(t, s.exchanges)
	})
	gittest.At(t, root).Write(
		"gh/config.yml", "version: \"1\"\nhttp_unix_socket: "+socket+"\n",
		"ssh", "#!/bin/sh\ncd '"+root+"' && eval \"exec git ${2#git-}\"\n",
	)
	s.Env = []string{
		"GH_CONFIG_DIR=" + filepath.Join(root, "gh"), "GH_HOST=" + Host, "GH_ENTERPRISE_TOKEN=fake",
		"GH_TOKEN=", "GITHUB_TOKEN=", "GITHUB_ENTERPRISE_TOKEN=", "GH_REPO=", "GH_TELEMETRY=false", "DO_NOT_TRACK=1",
	}
	// The remote has the URL that a real one would, and this script stands in for ssh.
	checkout.Git("config", "core.sshCommand", filepath.Join(root, "ssh"))
	checkout.Git("config", "ssh.variant", "simple")
	s.Bare = s.AddRemote(checkout, "origin", "o")
	checkout.Git("push", "--quiet", "--set-upstream", "origin", "main")
	return s
}

// AddRemote makes the empty repository OWNER/r, such as a fork, and adds it to the checkout as a remote.
func (s *Server) AddRemote(checkout *gittest.Repo, remote, owner string) *gittest.Repo {
	bare := s.repoOf(owner)
	checkout.Git("init", "--quiet", "--bare", "--template=", bare.Dir)
	checkout.Git("remote", "add", remote, "git@"+Host+":"+owner+"/r.git")
	return bare
}

func (s *Server) repoOf(owner string) *gittest.Repo {
	return gittest.At(s.t, filepath.Join(s.root, owner, "r.git"))
}

// Setenv points this process's own calls of gh at the fake. The test cannot be parallel.
func (s *Server) Setenv() {
	for _, entry := range s.Env {
		name, value, _ := strings.Cut(entry, "=")
		s.t.Setenv(name, value)
	}
}

func (s *Server) serve(socket string) {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		s.t.Fatal(err)
	}
	server := &http.Server{Handler: s.routes(), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	s.t.Cleanup(func() { _ = server.Close() })
}

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

type fault struct {
	request string
	status  int
	header  []string
}

// FailNext makes the next request whose "METHOD PATH" contains the given text fail. The header is name, value, name,
// value... Status 0 carries out the request, and drops the connection in place of the answer.
func (s *Server) FailNext(request string, status int, header ...string) {
	defer s.lock()()
	s.faults = append(s.faults, fault{request, status, header})
}

// FailAll answers every request with a status, until it is called with 0.
func (s *Server) FailAll(status int) {
	defer s.lock()()
	s.outage = status
}

// Forbid refuses each request whose "METHOD PATH" contains one of the texts, as GitHub does for a narrow token.
func (s *Server) Forbid(requests ...string) {
	defer s.lock()()
	s.forbidden = requests
}

// Requests counts the requests so far whose "METHOD PATH" contains the given text.
func (s *Server) Requests(containing string) (n int) {
	defer s.lock()()
	for _, request := range s.requests {
		if strings.Contains(request, containing) {
			n++
		}
	}
	return n
}
