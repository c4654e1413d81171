package giteatest

import (
	"fmt"
	"net/http"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/gitea"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

// TokenEnv is the variable that Settings names.
const TokenEnv = "FORGE_LOGIN"

// Settings is what the user's settings need for the server.
func (s *Server) Settings() string {
	return fmt.Sprintf("[forges.%q]\nkind = \"gitea\"\ntoken-env = %q\n", s.Host, TokenEnv)
}

// A Repo is a public repository of Admin's, with the label "agent".
type Repo struct {
	*Server
	Name string

	t     testing.TB
	label int64
}

// NewRepo makes a repository, makes it the checkout's remote "origin" with Self's login, and pushes main.
func (s *Server) NewRepo(t testing.TB, checkout *gittest.Repo) *Repo {
	t.Helper()
	s.repositories++
	r, admin := &Repo{Server: s, Name: fmt.Sprint("r", s.repositories), t: t}, s.As(Admin)
	Must(admin.CreateRepo(sdk.CreateRepoOption{Name: r.Name, DefaultBranch: "main"}))(t)
	for login, mode := range map[string]sdk.AccessMode{Self: sdk.AccessModeWrite, Writer: sdk.AccessModeWrite, Reader: sdk.AccessModeRead} {
		must(admin.AddCollaborator(Admin, r.Name, login, sdk.AddCollaboratorOption{Permission: &mode}))(t)
	}
	r.label = Must(admin.CreateLabel(Admin, r.Name, sdk.CreateLabelOption{Name: "agent", Color: "#00aabb"}))(t).ID
	checkout.Git("config", "credential.helper", "!f() { echo username="+Self+"; echo password="+s.Token+"; }; f")
	checkout.Git("remote", "add", "origin", r.Address().String()+".git")
	checkout.Git("push", "--quiet", "--set-upstream", "origin", "main")
	Await(t, "the first push", func() bool { return !Must(admin.GetRepo(Admin, r.Name))(t).Empty })
	return r
}

// Address is the repository's on the web.
func (r *Repo) Address() forge.Address {
	return forge.Address{Scheme: "http", Host: r.Host, Path: Admin + "/" + r.Name}
}

// GitDir is where the server keeps the repository.
func (r *Repo) GitDir() string { return r.path("data/gitea-repositories/" + r.Address().Path + ".git") }

// Client returns wavedeck's client, with Self's login.
func (r *Repo) Client() *gitea.Client { return must(gitea.Open(r.Address(), TokenEnv, r.Token))(r.t) }

// AdminsClient is Client with Admin's login.
func (r *Repo) AdminsClient() *gitea.Client {
	return must(gitea.Open(r.Address(), TokenEnv, r.adminToken))(r.t)
}

// Issue opens an issue, and returns its number.
func (r *Repo) Issue(author, title, body string) int {
	return int(Must(r.As(author).CreateIssue(Admin, r.Name, sdk.CreateIssueOption{Title: title, Body: body}))(r.t).Index)
}

// Label is a writer's adding of the label to an issue or a pull request.
func (r *Repo) Label(number int) {
	Must(r.As(Writer).AddIssueLabels(Admin, r.Name, int64(number), sdk.IssueLabelsOption{Labels: []int64{r.label}}))(r.t)
}

// Edit changes an issue or a pull request.
func (r *Repo) Edit(number int, by string, change sdk.EditIssueOption) {
	Must(r.As(by).EditIssue(Admin, r.Name, int64(number), change))(r.t)
}

// Block makes an issue depend on another.
func (r *Repo) Block(number, by int) {
	r.post(fmt.Sprintf("/api/v1/repos/%s/%s/issues/%d/dependencies", Admin, r.Name, number),
		fmt.Sprintf(`{"owner": %q, "repo": %q, "index": %d}`, Admin, r.Name, by), nil, "Authorization", "token "+r.adminToken)
}

// Comment adds to the conversation of an issue or a pull request.
func (r *Repo) Comment(number int, author, body string) {
	Must(r.As(author).CreateIssueComment(Admin, r.Name, int64(number), sdk.CreateIssueCommentOption{Body: body}))(r.t)
}

// Review reviews a pull request, and returns the review's ID.
func (r *Repo) Review(number int, author string, state sdk.ReviewStateType, body string, onLines ...sdk.CreatePullReviewComment) int64 {
	options := sdk.CreatePullReviewOptions{State: state, Body: body, Comments: onLines}
	return Must(r.As(author).CreatePullReview(Admin, r.Name, int64(number), options))(r.t).ID
}

// Status is a report of outside CI on a commit.
func (r *Repo) Status(commit, name string, state sdk.StatusState, description string) {
	Must(r.As(Writer).CreateStatus(Admin, r.Name, commit, sdk.CreateStatusOption{Context: name, State: state, Description: description}))(r.t)
}

// Merge squashes a pull request, once Gitea has checked that it can.
func (r *Repo) Merge(number int) {
	Await(r.t, "the merge", func() bool {
		merged, response, err := r.As(Writer).MergePullRequest(Admin, r.Name, int64(number), sdk.MergePullRequestOption{Style: sdk.MergeStyleSquash})
		if response == nil || !merged && response.StatusCode != http.StatusMethodNotAllowed {
			r.t.Fatal("the merge failed:", response, err)
		}
		return merged
	})
}

// File reads a file of a branch.
func (r *Repo) File(branch, path string) string {
	return string(Must(r.As(Admin).GetFile(Admin, r.Name, branch, path))(r.t))
}
