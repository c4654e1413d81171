//go:build machines

package e2e_test

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/wavedeck/wavedeck/gate/forge/gitea/giteatest"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

// The team is the people, the bot and the CI. They know only what the forge shows.
type team struct {
	tea         *giteatest.Repo
	bare        *gittest.Repo // Gitea's own, which is cheaper to read than its API
	colleague   *gittest.Repo
	isForgeDown bool
	noneGreenAt time.Time

	readAt time.Time           // of the comments
	seen   map[int64]string    // each comment's body
	pulls  map[int]*drillIssue // by their own numbers
	passed map[string]bool     // by the first 12 digits of each commit that CI has run on
}

const nitpicker, mainFile = "review-bot", "work/main"

// drillGitea has Gitea test whether a pull request can be merged when someone looks at it, and not after every push to main.
const drillGitea = `[repository.pull-request]
DELAY_CHECK_FOR_INACTIVE_DAYS = 0
[git.config]
maintenance.auto = false
receive.autogc = false
[actions]
ENABLED = false
`

// branchesOnly stands in for Gitea's hooks, which start its large program three times for every push to any ref.
const branchesOnly = `#!/bin/sh
pushed=$(grep ' refs/heads/') || exit 0
echo "$pushed" | hooks/post-receive.d/gitea
`

func (d *drill) openIssues(tea *giteatest.Repo) {
	d.team = team{
		tea: tea, bare: gittest.At(d.T, tea.GitDir()), colleague: gittest.At(d.T, d.Tmp+"/colleague"),
		seen: map[int64]string{}, pulls: map[int]*drillIssue{}, passed: map[string]bool{},
	}
	d.bare.Git("config", "core.hooksPath", path.Dir(d.File("hooks/post-receive", branchesOnly)))
	d.bare.Git("clone", "--quiet", "--no-local", ".", d.colleague.Dir)
	tea.AddUser(nitpicker)
	giteatest.Must(tea.As(giteatest.Admin).EditRepo(giteatest.Admin, tea.Name,
		sdk.EditRepoOption{HasPullRequests: new(true), AllowManualMerge: new(true)}))(d.T)
	for _, issue := range d.issues {
		tea.Label(tea.Issue(giteatest.Writer, fmt.Sprint("Do job ", issue.number), issue.body()))
	}
	undecided := tea.Issue(giteatest.Writer, "Decide what we want", "")
	for _, issue := range d.issues {
		switch issue.kind {
		case waitsItsTurn:
			tea.Block(issue.number, issue.partner.number)
		case staysBlocked:
			tea.Block(issue.number, undecided)
		}
	}
	d.runCI(d.colleague.Head())
}

// isSettled reports whether the issue is merged, or says why it will not be.
func (i *drillIssue) isSettled() bool {
	switch {
	case i.merged != "" || strings.Contains(i.notice, "wavedeck gave up"):
		return true
	case i.kind == getsNoAnswer:
		return strings.Contains(i.notice, "Which currency?")
	case i.kind == staysBlocked:
		return strings.Contains(i.status, "blocked by 1 open issue")
	}
	return i.isDraft && strings.Contains(i.status, fmt.Sprint("/pulls/", i.pull))
}

func (d *drill) playTeam() {
	d.readComments()
	heads := map[string]string{}
	for line := range strings.Lines(d.bare.Git("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/pull")) {
		ref, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		heads[ref] = commit
		if number, err := strconv.Atoi(path.Base(path.Dir(ref))); err == nil && d.pulls[number] == nil {
			d.meetPull(number)
		}
	}
	var green []*drillIssue
	for _, issue := range d.issues {
		if !issue.answerAt.IsZero() && time.Now().After(issue.answerAt) {
			issue.answerAt = time.Time{}
			d.tea.Comment(issue.number, giteatest.Writer, "In euros.")
			d.happened("questions answered", issue)
		}
		if issue.pull == 0 || issue.merged != "" || heads["refs/heads/"+issue.branch] == "" {
			continue
		}
		if head := heads["refs/heads/"+issue.branch]; head != issue.head {
			issue.head = head
			d.review(issue)
			d.runCI(head)
		}
		if d.mayMerge(issue) {
			green = append(green, issue)
		}
	}
	if len(green) == 0 {
		d.noneGreenAt = time.Now()
	} else if len(green) >= 5 || time.Since(d.noneGreenAt) > 10*time.Second {
		d.merge(green)
		d.noneGreenAt = time.Now()
	}
}

var greenAsOf = regexp.MustCompile(`is green as of (\w{12})`)

// readComments reads what has been posted or edited on the issues since the last time.
func (d *drill) readComments() {
	options := sdk.ListIssueCommentOptions{ListOptions: sdk.ListOptions{PageSize: 50}, Since: d.readAt}
	d.readAt = time.Now().Add(-5 * time.Second) // a comment gets its time before it can be read
	for isFull := true; isFull; {
		options.Page++
		comments := giteatest.Must(d.tea.As(giteatest.Writer).ListRepoIssueComments(giteatest.Admin, d.tea.Name, options))(d.T)
		isFull = len(comments) == options.PageSize
		for _, c := range comments {
			if number, err := strconv.Atoi(path.Base(c.IssueURL)); err == nil && c.Poster.UserName == giteatest.Self && d.seen[c.ID] != c.Body {
				d.seen[c.ID] = c.Body
				d.hear(d.issues[number-1], c.Body)
			}
		}
	}
}

func (d *drill) hear(issue *drillIssue, body string) {
	d.note("%v says %q", issue, body)
	if strings.HasSuffix(body, "<!-- wavedeck: status -->") {
		issue.status = body
		if green := greenAsOf.FindStringSubmatch(body); green != nil && !d.passed[green[1]] {
			d.T.Errorf("%v is called green, and CI has not passed on %s", issue, green[1])
		}
		return
	}
	issue.notice = body
	switch isQuestion := strings.Contains(body, "Which currency?"); {
	case isQuestion && issue.kind == asksFirst:
		issue.answerAt = time.Now().Add(time.Duration(d.random.IntN(20)) * time.Second)
	case isQuestion && issue.kind == getsNoAnswer, issue.kind == keepsSecret && strings.Contains(body, "holds a secret"):
	case strings.Contains(body, "as it does on the base"):
		d.happened("notices of a red main", issue)
	default:
		d.T.Errorf("%v calls for a person: %s", issue, body)
	}
}

func (d *drill) meetPull(number int) {
	pull, _, err := d.tea.As(giteatest.Writer).GetPullRequest(giteatest.Admin, d.tea.Name, int64(number))
	if err != nil {
		return // its ref comes first
	}
	closes, err := strconv.Atoi(regexp.MustCompile(`Closes #(\d+)|$`).FindStringSubmatch(pull.Body)[1])
	d.must(err)
	issue := d.issues[closes-1]
	if d.pulls[number] = issue; issue.pull != 0 {
		d.T.Errorf("%v has the pull requests %d and %d", issue, issue.pull, number)
	}
	issue.pull, issue.branch, issue.isDraft = number, pull.Head.Name, pull.Draft
	d.happened("pull requests", issue, number)
	saysSo := strings.Contains(pull.Body, "passes only with its own versions of the files that judge it")
	if wanted := issue.kind == keepsWeakTests; pull.Draft != wanted || saysSo != wanted {
		d.T.Errorf("%v has a pull request with the title %q:\n%s", issue, pull.Title, pull.Body)
	}
	if issue.kind == staysBlocked || issue.kind == waitsItsTurn && issue.partner.merged == "" {
		d.T.Errorf("%v was begun while it was blocked", issue)
	}
}

// has reports whether a commit has a line in a file or folder.
func (d *drill) has(commit, place, line string) bool {
	_, err := d.bare.Try("grep", "--quiet", "^"+line+"$", commit, "--", place)
	return err == nil
}

// review comes before CI's result, so a pull request is never green before its remarks are there.
func (d *drill) review(issue *drillIssue) {
	switch {
	case issue.kind == getsNits:
		issue.remarks++
		d.tea.Comment(issue.pull, nitpicker, fmt.Sprintf("Nit %d: this could be better.", issue.remarks))
		d.happened("nits", issue)
	case issue.kind != getsReview:
	case issue.remarks == 0:
		issue.remarks++
		d.tea.Review(issue.pull, giteatest.Writer, sdk.ReviewStateRequestChanges, "See the line.",
			sdk.CreatePullReviewComment{Path: issue.file(), NewLineNum: 1, Body: "Tidy it up."})
		d.happened("requests for changes", issue)
	case d.has(issue.head, issue.file(), "tidy"):
		d.tea.Review(issue.pull, giteatest.Writer, sdk.ReviewStateApproved, "")
	}
}

// runCI runs a commit's own check, and a test that only CI has.
func (d *drill) runCI(commit string) {
	found, _ := d.bare.Try("grep", "-E", "^(broken|red|exit 0 # weakened)$", commit, "--", "work", "tests") // it fails on none
	passes := found == "" || strings.Contains(found, "weakened") && !strings.Contains(found, ":red")
	d.passed[commit[:12]] = passes
	d.tea.Status(commit, "test", map[bool]sdk.StatusState{true: sdk.StatusSuccess, false: sdk.StatusFailure}[passes],
		strings.ReplaceAll(found, commit+":", ""))
}

// mayMerge goes by CI, and after a remark by the status on the issue too. Of two that will conflict, the first waits until the second has a pull request.
func (d *drill) mayMerge(issue *drillIssue) bool {
	switch {
	case issue.isDraft || !d.passed[issue.head[:12]]:
		return false
	case issue.remarks > 0:
		return strings.Contains(issue.status, "is green as of "+issue.head[:12])
	case issue.kind == conflicting && issue.partner.merged != "":
		return d.has(issue.head, issue.sharedFile(), fmt.Sprint(issue.partner.number))
	case issue.kind == conflicting:
		return issue.partner.pull != 0 || issue.partner.isSettled()
	}
	return true
}

// merge merges or squashes several pull requests with git, and then marks them as merged. That takes one push to main,
// after each of which Gitea makes a repository for every open pull request.
func (d *drill) merge(green []*drillIssue) {
	commits := map[*drillIssue]string{}
	d.colleague.Git("fetch", "--quiet")
	for _, issue := range green {
		how := []string{"--squash", "--no-ff"}[issue.number%2]
		if _, err := d.colleague.Try("merge", "--no-commit", how, issue.head); err != nil {
			d.colleague.Git("reset", "--hard")
			continue
		}
		d.colleague.Git("commit", "--allow-empty", "-m", fmt.Sprint("Merge job ", issue.number))
		commits[issue] = d.colleague.Head()
		d.holdTranscripts(fmt.Sprint("*-issue-", issue.number)) // the merge lets the run prune its worker
	}
	d.pushMain()
	for issue, commit := range commits {
		options := sdk.MergePullRequestOption{Style: "manually-merged", MergeCommitID: commit}
		if isMerged, response, err := d.tea.As(giteatest.Writer).MergePullRequest(giteatest.Admin, d.tea.Name, int64(issue.pull), options); !isMerged {
			d.T.Fatal("the merge failed: ", issue, response, err)
		}
		issue.merged = issue.head
		d.happened("merged", issue)
	}
}

// close closes an issue or a pull request. Gitea refuses if that is still blocked, which has been reported by then.
func (d *drill) close(number int) {
	_, _, _ = d.tea.As(giteatest.Writer).EditIssue(giteatest.Admin, d.tea.Name, int64(number), sdk.EditIssueOption{State: new(sdk.StateClosed)})
}

// pushToMain is a colleague who writes one file.
func (d *drill) pushToMain(file, line string) {
	d.colleague.Commit("Change "+file, file, line+"\n")
	d.pushMain()
}

func (d *drill) pushMain() {
	d.colleague.Git("-c", "http.extraHeader=Authorization: token "+d.tea.Token, "push", "--quiet", d.tea.Address().String()+".git", "main")
	d.runCI(d.colleague.Head())
}

// runSaid reports whether the run's log has these words.
func (d *drill) runSaid(words string) bool {
	log, err := os.ReadFile(d.logs + "/run.log")
	d.must(err)
	return strings.Contains(string(log), words)
}
