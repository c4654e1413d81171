package githubtest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

func (s *Server) pullRoutes() routes {
	return routes{
		"GET /activity":                     s.lastPush,
		"GET /pulls":                        s.listPulls,
		"POST /pulls":                       s.openPull,
		"GET /pulls/{pull_number}":          s.withItem(s.fullPullDoc),
		"PATCH /pulls/{pull_number}":        s.withItem(s.editPull),
		"GET /pulls/{pull_number}/comments": s.withItem(s.listRemarks),
		"POST /pulls/{pull_number}/comments/{comment_id}/replies": s.postReply,
		"GET /pulls/{pull_number}/reviews":                        s.withItem(s.listRemarks),
	}
}

// A Pull is a pull request as it was asked for.
type Pull struct {
	Number            int
	Title, Body, Base string
	Head              string // OWNER:BRANCH
	Draft             bool
}

// refresh brings an open pull request up to date with its branch, and runs CI on a new head.
func (s *Server) refresh(it *item) {
	owner, branch, isPull := strings.Cut(it.Head, ":")
	if !isPull || it.closed || branch == "" {
		return
	}
	head, err := s.repoOf(owner).Try("rev-parse", "--verify", "--quiet", "refs/heads/"+branch)
	if err != nil || head == it.headCommit {
		return
	}
	it.headCommit, it.updated, it.pushedAt = head, time.Now(), time.Now()
	if _, err := s.Bare.Try("fetch", s.repoOf(owner).Dir, head); err != nil {
		s.t.Error(err)
	}
	if s.ci != nil {
		conclusion, log := s.ci(head)
		s.addCheckRun(head, "test", conclusion, log)
	}
}

// PullBy opens someone's pull request against main, and returns its number. The head is OWNER:BRANCH.
func (s *Server) PullBy(author, head string) int {
	defer s.lock()()
	it := &item{Pull: Pull{Title: "Theirs", Base: "main", Head: head}, author: author}
	s.refresh(it)
	return s.add(it)
}

// QuietPull opens a pull request with no branches behind it, so that reading it runs no git.
func (s *Server) QuietPull(head string) int {
	defer s.lock()()
	return s.add(&item{Pull: Pull{Head: "o:"}, author: Writer, headCommit: head})
}

// MergeQueue adds events such as "removed_from_merge_queue" to a pull request.
func (s *Server) MergeQueue(number int, events ...string) {
	defer s.lock()()
	for _, event := range events {
		s.items[number-1].events = append(s.items[number-1].events, object{"event": event, "created_at": stamp(time.Now())})
	}
}

// KeepBusy has people push to the repository all the time. Each pull request's document tells of that, so it never stays the same.
func (s *Server) KeepBusy() {
	defer s.lock()()
	s.isBusy = true
}

func (s *Server) withBase(it *item) object {
	doc := it.pullDoc()
	var pushedAt time.Time
	if s.isBusy {
		pushedAt = time.Now()
	}
	doc["base"] = object{"ref": it.Base, "repo": object{"pushed_at": stamp(pushedAt)}}
	return doc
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
		it.closed, it.closedAt, it.mergeCommit = true, time.Now(), tip
	})
	return tip
}

func (s *Server) isMergeable(it *item) bool {
	if it.Base == "" { // see QuietPull
		return true
	}
	_, err := s.Bare.Try("merge-tree", "--write-tree", it.Base, it.headCommit)
	return err == nil
}

func (it *item) pullDoc() object {
	doc := it.sharedDoc("pull")
	owner, branch, _ := strings.Cut(it.Head, ":")
	repo := object{"clone_url": "https://" + Host + "/" + owner + "/r.git", "ssh_url": "git@" + Host + ":" + owner + "/r.git"}
	doc["draft"], doc["head"] = it.Draft, object{"sha": it.headCommit, "label": it.Head, "ref": branch, "repo": repo}
	doc["merged_at"], doc["merge_commit_sha"] = nil, nil
	if it.mergeCommit != "" {
		doc["merged_at"], doc["merge_commit_sha"] = doc["updated_at"], it.mergeCommit
	}
	return doc
}

func (s *Server) fullPullDoc(_ call, it *item) any {
	doc := s.withBase(it)
	doc["mergeable"] = nil
	if !it.closed {
		doc["mergeable"] = s.isMergeable(it)
	}
	return doc
}

func (s *Server) listPulls(c call) (int, any) {
	var found []*item
	for _, it := range slices.Backward(s.items) {
		if head := c.FormValue("head"); it.Head != "" && it.isListedBy(c) && (head == "" || head == it.Head) {
			s.refresh(it)
			found = append(found, it)
		}
	}
	if c.FormValue("sort") == "updated" {
		slices.SortStableFunc(found, func(a, b *item) int { return b.updated.Compare(a.updated) })
	}
	var docs []object
	for _, it := range found {
		docs = append(docs, s.withBase(it))
	}
	return http.StatusOK, c.page(docs)
}

func (s *Server) openPull(c call) (int, any) {
	it := &item{author: Writer}
	if err := json.Unmarshal(c.body, &it.Pull); err != nil {
		return invalid(err.Error())
	}
	if slices.ContainsFunc(s.items, func(other *item) bool { return other.Head == it.Head && !other.closed }) {
		return invalid("A pull request already exists for " + it.Head + ".")
	}
	s.refresh(it)
	if _, err := s.Bare.Try("rev-parse", "--verify", "refs/heads/"+it.Base); err != nil || it.headCommit == "" {
		return invalid("The head or the base does not exist.")
	}
	s.add(it)
	return http.StatusCreated, s.fullPullDoc(c, it)
}

func (s *Server) editPull(c call, it *item) any {
	if err := json.Unmarshal(c.body, &it.Pull); err == nil {
		it.updated = time.Now()
	}
	return s.fullPullDoc(c, it)
}

// lastPush is the newest activity on a pull request's branch, which may be in a fork.
func (s *Server) lastPush(c call) (int, any) {
	head := c.PathValue("owner") + ":" + strings.TrimPrefix(c.FormValue("ref"), "refs/heads/")
	for _, it := range slices.Backward(s.items) {
		if it.Head == head {
			s.refresh(it)
			return http.StatusOK, []object{{"after": it.headCommit, "timestamp": stamp(it.pushedAt)}}
		}
	}
	return http.StatusOK, []object{}
}
