//go:build machines

package e2e_test

import (
	"fmt"
	"slices"
	"strings"

	hub "github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/gitea/giteatest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// checkConversations checks that the right issues are merged, that the others say why not, and that nothing was posted twice.
func (d *drill) checkConversations() {
	client, ctx := d.tea.Client(), d.T.Context()
	for _, issue := range d.issues {
		saysWhyNot := issue.isSettled() && (issue.kind == keepsSecret) == strings.Contains(issue.notice, "wavedeck gave up")
		if isMerged := issue.merged != ""; isMerged != issue.kind.shouldMerge() || !isMerged && !saysWhyNot {
			d.T.Errorf("%v is merged: %v. It says %q and %q", issue, isMerged, issue.status, issue.notice)
		} else if isMerged {
			d.checkMergedWork(issue)
		} else {
			d.counts["not merged, and says why"]++
		}
		comments, err := client.IssueComments(ctx, fmt.Sprint(issue.number))
		d.must(err)
		if keys := d.checkPosts(issue, comments); issue.merged == "" && !slices.Contains(keys, hub.StatusKey) {
			d.T.Errorf("%v has no status", issue)
		}
		if issue.pull == 0 {
			continue
		}
		remarks, err := client.Remarks(ctx, issue.pull)
		d.must(err)
		comments = nil
		for _, remark := range remarks {
			comments = append(comments, remark.Comment)
		}
		answers := len(d.checkPosts(issue, comments))
		if isAnswered := strings.Contains(fmt.Sprint(comments), "It is tidy."); answers > 2*issue.remarks || isAnswered != (issue.kind == getsReview) {
			d.T.Errorf("%v has %d answers to %d remarks: %v", issue, answers, issue.remarks, comments)
		}
	}
}

// checkPosts returns the keys of wavedeck's posts. One is doubled if it has the key of another, or says the same with no reply between.
func (d *drill) checkPosts(issue *drillIssue, comments []hub.Comment) (keys []string) {
	var said []string
	for _, c := range comments {
		if c.Author != giteatest.Self {
			said = nil
			continue
		}
		key := hub.MarkOf(c.Body)
		words, _, _ := strings.Cut(reportToken.ReplaceAllString(c.Body, ""), "<!--")
		if key == "" || slices.Contains(keys, key) || slices.Contains(said, words) {
			d.T.Errorf("%v has this comment twice, or unmarked: %s", issue, c.Body)
		}
		keys, said = append(keys, key), append(said, words)
	}
	d.counts["comments by wavedeck"] += len(keys)
	return keys
}

func (d *drill) checkMergedWork(issue *drillIssue) {
	also := map[issueKind]string{asksFirst: "euros", getsReview: "tidy", getsNits: "Nit 1", popsStash: "popped"}[issue.kind]
	work, _ := d.bare.Try("show", "main:"+issue.file()) // its error is no such line
	lines := strings.Split(work+"\n", "\n")
	hasShared := issue.kind != conflicting || d.has("main", issue.sharedFile(), fmt.Sprint(issue.number))
	if !slices.Contains(lines, "good") || !slices.Contains(lines, also) || !hasShared {
		d.T.Errorf("main lacks some of the work of %v, and has %q", issue, work)
	}
	// Each round for the bot spends one of three attempts. A worker that takes over after the loss has three more.
	if rounds := strings.Count(work, "a round up to"); rounds > 2+3 {
		d.T.Errorf("the bot has driven %d rounds of %v", rounds, issue)
	}
}

// checkPushes checks every commit that the team did not make, and looks for secrets in all that Gitea has stored.
func (d *drill) checkPushes() {
	teams := d.bare.Git("rev-list", "--first-parent", "main")
	for line := range strings.Lines(d.bare.Git("log", "--branches", "--source", "--format=%H %T %S")) {
		fields := strings.Fields(line)
		commit, tree := fields[0], fields[1]
		if strings.Contains(teams, commit) {
			continue
		}
		d.counts["commits pushed"]++
		isOfDraft := slices.ContainsFunc(d.issues, func(i *drillIssue) bool { return i.isDraft && i.branch == fields[2] })
		v := d.verdicts[commit]
		if isChecked := v != nil && v.Merged == tree && (v.Result == worker.Pass || isOfDraft && v.ChangesJudges()); !isChecked {
			d.T.Errorf("%s was pushed with the verdict %+v", fields, v)
		}
		if found, err := d.bare.Try("grep", "-E", "^broken$|weakened", commit, "--", "work", "tests"); err == nil && !isOfDraft {
			d.T.Errorf("%s was pushed with %s", fields, found)
		}
	}
	stored := d.bare.Git("cat-file", "--batch-all-objects", "--batch") + d.tea.Database()
	for _, private := range []string{drillSecret, privateWords, d.tea.Token} {
		if at := strings.Index(stored, private); at >= 0 {
			d.T.Errorf("Gitea has %q", stored[max(at-300, 0):at+len(private)])
		}
	}
	if strings.Contains(stored, "It connects with API") {
		d.counts["secrets masked"] = 1
	}
}
