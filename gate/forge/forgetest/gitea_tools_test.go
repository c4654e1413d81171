//go:build tools

package forgetest_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/gitea"
	"github.com/wavedeck/wavedeck/gate/forge/gitea/giteatest"
	"github.com/wavedeck/wavedeck/internal/secret"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

const owner = giteatest.Admin

func giteaSite(r *giteatest.Repo) site {
	return site{
		client: r.Client(), label: r.Label, block: r.Block, commentOnIssue: r.Comment, commentOnPull: r.Comment, merge: r.Merge,
		issue:    func(author, title string) int { return r.Issue(author, title, "") },
		editBody: func(issue int, author, body string) { r.Edit(issue, author, sdk.EditIssueOption{Body: &body}) },
		setOpen: func(issue int, isOpen bool) {
			r.Edit(issue, writer, sdk.EditIssueOption{State: new(map[bool]sdk.StateType{true: sdk.StateOpen, false: sdk.StateClosed}[isOpen])})
		},
		commentOnLine: func(pull int, body string) {
			r.Review(pull, writer, sdk.ReviewStateComment, "", sdk.CreatePullReviewComment{Path: "file", NewLineNum: 2, Body: body})
		},
		requestChanges: func(pull int) { r.Review(pull, writer, sdk.ReviewStateRequestChanges, "No") },
		report: func(commit string, state forge.JobState) {
			states := map[forge.JobState]sdk.StatusState{forge.Pending: sdk.StatusPending, forge.Failed: sdk.StatusFailure, forge.Passed: sdk.StatusSuccess}
			r.Status(commit, "test", states[state], "")
		},
	}
}

func TestToolsGiteaKeepsTheContract(t *testing.T) {
	server := giteatest.Start(t)
	keepsTheContract(t, func(t *testing.T, checkout *gittest.Repo) site { return giteaSite(server.NewRepo(t, checkout)) })

	for name, test := range map[string]func(contract, *giteatest.Repo){
		"long lists": longLists, "teams": teams, "private": private, "history": history, "outage": outage, "old rejection": oldRejection,
	} {
		t.Run(name, func(t *testing.T) {
			checkout := gittest.New(t)
			r := server.NewRepo(t, checkout)
			test(contract{t, giteaSite(r), checkout}, r)
		})
	}
}

func longLists(c contract, r *giteatest.Repo) {
	const count = 52
	for i := range count {
		c.label(c.issue(writer, fmt.Sprint(i)))
		c.commentOnIssue(1, writer, "More")
		r.Status(c.checkout.Head(), fmt.Sprint("job", i), sdk.StatusSuccess, "")
	}
	r.Edit(1, writer, sdk.EditIssueOption{Title: "first"})
	listed, events := c.listed("AGENT"), must(c.client.IssueEvents(c.Context(), "1"))
	c.shows("issues, comments, jobs and events", "52 first:0 52 52 2",
		len(listed), listed[0], len(c.thread(1).Comments), len(must(c.client.Jobs(c.Context(), c.checkout.Head()))), len(events))
}

// teams has a login that is no admin, so Gitea does not tell it anyone's permission.
func teams(c contract, r *giteatest.Repo) {
	admin := r.As(owner)
	giteatest.Must(admin.CreateOrg(sdk.CreateOrgOption{Name: "shop"}))(c)
	giteatest.Must(admin.CreateOrgRepo("shop", sdk.CreateRepoOption{Name: "r", AutoInit: true}))(c)
	addTeam := func(mode sdk.AccessMode, logins ...string) {
		options := sdk.CreateTeamOption{
			Name: string(mode), Permission: mode, IncludesAllRepositories: true, Units: []sdk.RepoUnitType{sdk.RepoUnitCode, sdk.RepoUnitIssues, sdk.RepoUnitPulls},
		}
		team := giteatest.Must(admin.CreateTeam("shop", options))(c)
		for _, login := range logins {
			must(admin.AddTeamMember(team.ID, login))
		}
	}
	writers := func() (can []bool) {
		c.client = must(gitea.Open(forge.Address{Scheme: "http", Host: r.Host, Path: "shop/r"}, "T", r.Token))
		for _, login := range []string{giteatest.Self, writer, reader, stranger, "nobody"} {
			can = append(can, must(c.client.CanWrite(c.Context(), login)))
		}
		return can
	}
	addTeam(sdk.AccessModeWrite, giteatest.Self, writer)
	c.shows("with one team", "[true true false false false]", writers())
	addTeam(sdk.AccessModeRead, reader)
	c.shows("with a team that reads", "[true true false false false]", writers())

	giteatest.Must(admin.CreateFile("shop", "r", "new", sdk.CreateFileOptions{FileOptions: sdk.FileOptions{NewBranchName: "topic"}, Content: "bmV3"}))(c)
	base := giteatest.Must(admin.GetRepo("shop", "r"))(c).DefaultBranch
	pull := must(c.client.Propose(c.Context(), forge.Proposal{Title: "T", Head: forge.Branch{Name: "topic"}, Base: base}))
	for _, login := range []string{reader, writer} {
		giteatest.Must(r.As(login).CreateIssueComment("shop", "r", int64(pull.Number), sdk.CreateIssueCommentOption{Body: "Change it"}))(c)
	}
	remarks := must(c.client.Remarks(c.Context(), pull.Number))
	c.shows("whose remarks count", "false true", remarks[0].ByWriter, remarks[1].ByWriter)

	label := giteatest.Must(admin.CreateOrgLabel("shop", sdk.CreateOrgLabelOption{Name: "shared", Color: "#00aabb"}))(c)
	giteatest.Must(admin.CreateIssue("shop", "r", sdk.CreateIssueOption{Title: "with", Labels: []int64{label.ID}}))(c)
	giteatest.Must(admin.CreateIssue("shop", "r", sdk.CreateIssueOption{Title: "without"}))(c)
	c.shows("with the organization's label", "[with:0] []", c.listed("shared"), c.listed("sahred"))
}

func private(c contract, r *giteatest.Repo) {
	number := c.issue(reader, "theirs")
	giteatest.Must(r.As(owner).EditRepo(owner, r.Name, sdk.EditRepoOption{Private: new(true)}))(c)
	comment := giteatest.Must(r.As(writer).CreateIssueComment(owner, r.Name, 1, sdk.CreateIssueCommentOption{Body: "See"}))(c)
	file := giteatest.Must(r.As(writer).CreateIssueCommentAttachment(owner, r.Name, comment.ID, strings.NewReader("image"), "a.png"))(c)
	for address, want := range map[string]string{
		file.DownloadURL: "image", "/attachments/" + file.UUID: "image", "attachments/" + file.UUID: "image", r.URL + "/api/v1/user": "",
	} {
		c.shows(address, want, string(must(c.client.Upload(c.Context(), address))))
	}
	nextSecond()
	c.label(number)
	c.shows("approved, though its edits are hidden", "false", c.thread(number).IsApproved)

	c.checkout.Commit("Add CI", ".gitea/workflows/ci.yml", giteatest.Workflow)
	commit := c.push("topic")
	c.propose("topic", forge.Proposal{})
	r.RunJob(false, "want 3\nFailure - Main make\nCleaning up")
	job := must(c.client.Jobs(c.Context(), commit))[0]
	c.shows("the log, for its owner and for a writer", "failed [want 3\nFailure - Main make] []",
		job.State, must(r.AdminsClient().JobOutput(c.Context(), job)), must(c.client.JobOutput(c.Context(), job)))
	c.shows("it runs again", "false", must(r.AdminsClient().RunAgain(c.Context(), job.Rerun)))
}

func history(c contract, r *giteatest.Repo) {
	ctx := c.Context()
	c.push("topic")
	pull := c.propose("topic", forge.Proposal{})
	c.checkout.Commit("More", "a", "")
	pull.Head = c.checkout.Commit("More", "b", "")
	c.shows("a head that was not pushed", "true", must(c.client.PushedAt(ctx, pull)).IsZero())
	c.checkout.Git("push", "--quiet", "origin", "HEAD:topic")
	giteatest.Await(c, "the time of the push", func() bool { return !must(c.client.PushedAt(ctx, pull)).IsZero() })
	c.label(pull.Number)
	c.shows("who labelled it", writer, must(c.client.PullLabelEvents(ctx, pull.Number))[0].By)
	_, err := c.client.Issue(ctx, "1")
	c.shows("as an issue", "true", strings.Contains(fmt.Sprint(err), "is a pull request"))

	c.commentOnLine(pull.Number, "why")
	c.requestChanges(pull.Number)
	r.Review(pull.Number, writer, sdk.ReviewStateApproved, "Fine")
	r.Review(pull.Number, giteatest.Self, sdk.ReviewStatePending, "Unsent", sdk.CreatePullReviewComment{Path: "file", NewLineNum: 1, Body: "Unsent"})
	remarks := must(c.client.Remarks(ctx, pull.Number))
	c.must(c.client.Reply(ctx, pull.Number, remarks[len(remarks)-1].Thread, "because"))
	c.shows("a request that was taken back, or an unsent review", "false", slices.ContainsFunc(must(c.client.Remarks(ctx, pull.Number)),
		func(r forge.Remark) bool { return r.RequestsChanges || r.Body == "Unsent" || r.Body == "Fine" }))

	rule := sdk.CreateBranchProtectionOption{RuleName: "main", EnableStatusCheck: true, StatusCheckContexts: []string{"ci*"}}
	giteatest.Must(r.As(owner).CreateBranchProtection(owner, r.Name, rule))(c)
	required := must(c.client.RequiredJobs(ctx, "main"))
	c.shows("the required", "[ci*] true false", required, forge.Job{Name: "ci / test"}.IsNamed(required[0]), forge.Job{Name: "lint"}.IsNamed(required[0]))
}

func outage(c contract, r *giteatest.Repo) {
	err := must(gitea.Open(r.Address(), "T", strings.Repeat("1", 40))).Ping(c.Context())
	c.shows("with a wrong token", "true", errors.Is(err, forge.ErrLogin))
	c.label(c.issue(writer, "one"))
	r.Stop()
	_, err = c.client.OpenIssues(c.Context(), "agent")
	c.shows("while it is down", "true false", forge.MayPass(err), errors.Is(err, forge.ErrLogin))
	r.Restart()
	c.shows("once it is back", "[one:0]", c.listed("agent"))
}

// oldRejection looks for a rejected pull request whose branch has had an earlier one.
func oldRejection(c contract, _ *giteatest.Repo) {
	began, id, number := time.Now(), strconv.Itoa(c.issue(writer, "one")), 0
	c.push("wave/a")
	for _, body := range []string{"", c.client.Closes(id)} {
		number = c.propose("wave/a", forge.Proposal{Body: secret.Masked(body)}).Number
		c.setOpen(number, false)
	}
	from := must(c.client.PullsFrom(c.Context(), c.branch("wave/a"), began))
	c.shows("by its branch", fmt.Sprint(2, number, false), len(from), from[0].Number, from[0].Open)
	c.shows("by its issue", "true", slices.Contains(must(c.client.LinkedPulls(c.Context(), id)), number))
	c.shows("since a later day", "0", len(must(c.client.PullsFrom(c.Context(), c.branch("wave/a"), began.Add(24*time.Hour)))))
}
