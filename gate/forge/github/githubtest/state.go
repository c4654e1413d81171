package githubtest

import (
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

// A Pull is a pull request as it was asked for.
type Pull struct {
	Number            int
	Title, Body, Base string
	Head              string // OWNER:BRANCH
	Draft             bool
}

// An item is an issue, or a pull request if it has a Head.
type item struct {
	Pull
	author, label string
	closed        bool
	headCommit    string
	mergeCommit   string
	updated       time.Time
	comments      []comment
}

type comment struct {
	id                 int
	list               string // which of GitHub's three lists has it
	author, body, path string
	line               int
	state              string // of a review
}

// The lists of comments.
const (
	conversation = "conversation"
	reviews      = "reviews"
	onLines      = "lines"
)

type job struct {
	id                            int
	commit, name, conclusion, log string
	isStatus                      bool
}

func (s *Server) newID() int {
	s.lastID++
	return s.lastID
}

func (s *Server) add(it *item) int {
	s.items = append(s.items, it)
	it.Number, it.updated = len(s.items), time.Now()
	return it.Number
}

func (s *Server) edit(number int, change func(*item)) {
	defer s.lock()()
	it := s.items[number-1]
	s.refresh(it)
	change(it)
	it.updated = time.Now()
}

// refresh brings an open pull request up to date with its branch, and runs CI on a new head.
func (s *Server) refresh(it *item) {
	owner, branch, isPull := strings.Cut(it.Head, ":")
	if !isPull || it.closed {
		return
	}
	head, err := s.repoOf(owner).Try("rev-parse", "--verify", "--quiet", "refs/heads/"+branch)
	if err != nil || head == it.headCommit {
		return
	}
	it.headCommit, it.updated = head, time.Now()
	if _, err := s.Bare.Try("fetch", s.repoOf(owner).Dir, head); err != nil {
		s.t.Error(err)
	}
	if s.ci != nil {
		conclusion, log := s.ci(head)
		s.jobs = append(s.jobs, job{id: s.newID(), commit: head, name: "test", conclusion: conclusion, log: log})
	}
}

// Issue opens an issue with one label, and returns its number.
func (s *Server) Issue(author, title, body, label string) int {
	defer s.lock()()
	return s.add(&item{Pull: Pull{Title: title, Body: body}, author: author, label: label})
}

// Close closes an issue, or a pull request without merging it.
func (s *Server) Close(number int) { s.edit(number, func(it *item) { it.closed = true }) }

// Reopen undoes Close.
func (s *Server) Reopen(number int) { s.edit(number, func(it *item) { it.closed = false }) }

// SetBody edits a description.
func (s *Server) SetBody(number int, body string) { s.edit(number, func(it *item) { it.Body = body }) }

func (s *Server) addComment(number int, c comment) {
	s.edit(number, func(it *item) {
		c.id = s.newID()
		it.comments = append(it.comments, c)
	})
}

// Comment adds to the conversation of an issue or a pull request.
func (s *Server) Comment(number int, author, body string) {
	s.addComment(number, comment{list: conversation, author: author, body: body})
}

// CommentOnLine comments on a line of a pull request's code.
func (s *Server) CommentOnLine(number int, author, path string, line int, body string) {
	s.addComment(number, comment{list: onLines, author: author, body: body, path: path, line: line})
}

// Review adds a review in a state such as CHANGES_REQUESTED.
func (s *Server) Review(number int, author, state, body string) {
	s.addComment(number, comment{list: reviews, author: author, body: body, state: state})
}

// CheckRun adds a job of GitHub Actions to a commit. With no conclusion, the job is still running.
func (s *Server) CheckRun(commit, name, conclusion, log string) {
	defer s.lock()()
	s.jobs = append(s.jobs, job{id: s.newID(), commit: commit, name: name, conclusion: conclusion, log: log})
}

// Status adds the status of some other CI to a commit.
func (s *Server) Status(commit, name, state, description string) {
	defer s.lock()()
	s.jobs = append(s.jobs, job{s.newID(), commit, name, state, description, true})
}

// SetCI makes a job run on each new head of a pull request. The function must not call the Server's methods.
func (s *Server) SetCI(ci func(commit string) (conclusion, log string)) {
	defer s.lock()()
	s.ci = ci
}

// Pulls lists every pull request, oldest first.
func (s *Server) Pulls() (pulls []Pull) {
	defer s.lock()()
	for _, it := range s.items {
		if it.Head != "" {
			pulls = append(pulls, it.Pull)
		}
	}
	return pulls
}

// Clone returns a colleague's new checkout of a branch of o/r.
func (s *Server) Clone(branch string) *gittest.Repo {
	clone := gittest.At(s.t, gittest.TempDir(s.t))
	clone.Git("clone", "--quiet", "--template=", "--branch", branch, "--config", "user.name=Colleague", s.Bare.Dir, ".")
	return clone
}

// Push pushes a colleague's commit to a branch, and returns it. The files are path, content, path, content...
func (s *Server) Push(branch string, files ...string) string {
	clone := s.Clone(branch)
	commit := clone.Commit("A colleague's change", files...)
	clone.Git("push", "--quiet")
	return commit
}

// Merge merges a pull request by the method "merge", "squash" or "rebase", and returns the base's new tip.
func (s *Server) Merge(number int, method string) (tip string) {
	s.edit(number, func(it *item) {
		clone := s.Clone(it.Base)
		switch method {
		case "merge":
			clone.Git("merge", "--no-ff", "--message", "Merge pull request", it.headCommit)
		case "squash":
			clone.Git("merge", "--squash", it.headCommit)
			clone.Commit(it.Title)
		default:
			clone.Git("rebase", "--force-rebase", it.Base, it.headCommit)
		}
		clone.Git("push", "--quiet", "origin", "HEAD:refs/heads/"+it.Base)
		tip = clone.Head()
		it.closed, it.mergeCommit = true, tip
	})
	return tip
}

// OldestGreen returns an open pull request that has passed CI and does not conflict, and its head. The number is 0 if there is none.
func (s *Server) OldestGreen() (number int, head string) {
	defer s.lock()()
	for _, it := range s.items {
		if it.Head == "" || it.closed {
			continue
		}
		s.refresh(it)
		if jobs := s.latestJobs(it.headCommit, false); len(jobs) > 0 && jobs[0].conclusion == "success" && s.isMergeable(it) {
			return it.Number, it.headCommit
		}
	}
	return 0, ""
}

func (s *Server) isMergeable(it *item) bool {
	_, err := s.Bare.Try("merge-tree", "--write-tree", it.Base, it.headCommit)
	return err == nil
}
