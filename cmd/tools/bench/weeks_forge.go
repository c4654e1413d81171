package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "code.gitea.io/sdk/gitea"
)

const (
	openIssues = 5  // the first issues, whose pull requests are never merged, so that each poll has something to follow
	backlog    = 24 // the most other issues that are open at once
	firstPull  = 1_000_000
)

// A standIn answers as much of Gitea's API as a run asks, over a real repository. It squashes each pull request as soon
// as that is opened. A real Gitea would take most of the benchmark's time.
type standIn struct {
	polls, merged atomic.Int64

	world *world
	user  *sdk.User
	repo  *sdk.Repository

	mu       sync.Mutex
	wanted   int
	issues   []*sdk.Issue
	open     []*sdk.Issue
	pulls    []*sdk.PullRequest
	comments []*sdk.Comment
	onIssue  map[int][]*sdk.Comment
}

func newStandIn(w *world) *standIn {
	s := &standIn{world: w, user: &sdk.User{ID: 1, UserName: "o"}, onIssue: map[int][]*sdk.Comment{}}
	s.repo = &sdk.Repository{FullName: "o/r", DefaultBranch: "main", Permissions: &sdk.Permission{Push: true}}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	server := &http.Server{Handler: s.routes(), ReadHeaderTimeout: timeout}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	w.open, w.env = append(w.open, server), append(w.env, "BENCH_TOKEN=made-up")

	check(os.MkdirAll(w.path(".config", "wavedeck"), 0o700))
	w.write(".config/wavedeck/config.toml", fmt.Sprintf("[forges.%q]\nkind = 'gitea'\ntoken-env = 'BENCH_TOKEN'\n", listener.Addr()))
	w.run("git", "clone", "-q", "--bare", ".", w.path("o", "r.git"))
	w.run("git", "config", "core.sshCommand", "sh "+w.write("ssh", `cd "$HOME" && eval "exec git ${2#git-}"`))
	w.run("git", "config", "ssh.variant", "simple")
	w.run("git", "remote", "add", "origin", "git@127.0.0.1:o/r.git")
	w.run("git", "push", "-q", "--set-upstream", "origin", "main")
	return s
}

// feed has issues opened until so many have been merged in all.
func (s *standIn) feed(issues int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wanted = openIssues + issues
}

func (s *standIn) routes() http.Handler {
	const repo = "/api/v1/repos/o/r"
	mux, label := http.NewServeMux(), []*sdk.Label{{Name: "agent"}}
	number := func(r *http.Request) int { return must(strconv.Atoi(r.PathValue("n"))) }
	type answer = func(*http.Request) any
	fixed := func(doc any) answer { return func(*http.Request) any { return doc } }
	none := fixed([]int{})
	for route, answer := range map[string]answer{
		"GET /api/v1/user":        fixed(s.user),
		"GET " + repo:             fixed(s.repo),
		"GET @/labels":            fixed(label),
		"GET @/branches/main":     fixed(sdk.Branch{}),
		"GET @/collaborators/":    fixed(sdk.CollaboratorPermissionResult{Permission: sdk.AccessModeOwner}),
		"GET @/commits/":          fixed([]sdk.Status{{Context: "test", State: sdk.StatusSuccess}}),
		"GET @/issues/{n}/{of}":   none,
		"GET @/pulls/{n}/reviews": none,
		"GET @/issues": func(r *http.Request) any {
			if r.FormValue("state") != "open" {
				return []int{}
			}
			s.polls.Add(1)
			for len(s.issues) < s.wanted && len(s.open) < openIssues+backlog {
				issue := &sdk.Issue{Index: int64(len(s.issues) + 1), Poster: s.user, State: sdk.StateOpen, Labels: label, Updated: time.Now()}
				issue.Title, issue.Body = fmt.Sprint("Change ", issue.Index), strings.Repeat("Some words on what to do. ", 40)
				s.issues, s.open = append(s.issues, issue), append(s.open, issue)
			}
			return s.open
		},
		"GET @/issues/{n}":          func(r *http.Request) any { return s.issues[number(r)-1] },
		"GET @/issues/{n}/comments": func(r *http.Request) any { return s.onIssue[number(r)] },
		"POST @/issues/{n}/comments": func(r *http.Request) any {
			comment := decode(r, &sdk.Comment{ID: int64(len(s.comments)), Poster: s.user, Created: time.Now()})
			s.comments, s.onIssue[number(r)] = append(s.comments, comment), append(s.onIssue[number(r)], comment)
			issue := s.issues[number(r)-1]
			issue.Comments, issue.Updated = issue.Comments+1, time.Now()
			return comment
		},
		"PATCH @/issues/comments/{n}": func(r *http.Request) any { return decode(r, s.comments[number(r)]) },
		"GET @/pulls": func(r *http.Request) any {
			if r.FormValue("state") == "open" {
				return slices.DeleteFunc(slices.Clone(s.pulls), func(p *sdk.PullRequest) bool { return p.HasMerged })
			}
			return s.pulls[max(len(s.pulls)-20, 0):]
		},
		"GET @/pulls/{n}": func(r *http.Request) any { return s.pulls[number(r)-firstPull] },
		"POST @/pulls":    func(r *http.Request) any { return s.propose(decode(r, &sdk.CreatePullRequestOption{})) },
	} {
		mux.HandleFunc(strings.Replace(route, "@", repo, 1), func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			_ = json.NewEncoder(w).Encode(answer(r)) // the run may have been ended
		})
	}
	return mux
}

func decode[T any](r *http.Request, into *T) *T {
	check(json.NewDecoder(r.Body).Decode(into))
	return into
}

// propose returns the pull request as it was before its merge.
func (s *standIn) propose(o *sdk.CreatePullRequestOption) sdk.PullRequest {
	git := func(args ...string) string {
		return s.world.run("git", append([]string{"--git-dir", s.world.path("o", "r.git")}, args...)...)
	}
	pull := &sdk.PullRequest{
		Index: int64(firstPull + len(s.pulls)), Poster: s.user, Title: o.Title, Body: o.Body, State: sdk.StateOpen, Mergeable: true,
		Head: &sdk.PRBranchInfo{Name: o.Head, Sha: git("rev-parse", o.Head), Repository: s.repo}, Base: &sdk.PRBranchInfo{Name: o.Base},
		Updated: new(time.Now()),
	}
	s.pulls = append(s.pulls, pull)
	opened, issue := *pull, s.issues[must(strconv.Atoi(strings.TrimPrefix(o.Head, "wave/issue-")))-1]
	if issue.Index <= openIssues {
		return opened
	}
	commit := git("commit-tree", "-p", "main", "-m", o.Title, git("merge-tree", "--write-tree", "main", o.Head))
	git("update-ref", "refs/heads/main", commit)
	git("update-ref", "-d", "refs/heads/"+o.Head)
	pull.State, pull.HasMerged, pull.MergedCommitID, pull.Merged = sdk.StateClosed, true, &commit, pull.Updated
	issue.State, s.open = sdk.StateClosed, slices.DeleteFunc(s.open, func(other *sdk.Issue) bool { return other == issue })
	s.merged.Add(1)
	return opened
}
