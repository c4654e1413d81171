package briefs

import (
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// PullToLookAfter is the task of mending someone's pull request. Ref is what the forge calls it, such as "#7". It has none of
// an outsider's words, since those can change after a writer has approved them.
func PullToLookAfter(ref, url, title, body string, byOutsider bool) Issue {
	pull := Issue{ID: ref[1:], URL: url, Title: "Look after pull request " + ref, ByOutsider: byOutsider, HasPull: true, isPull: true}
	if !byOutsider {
		pull.Parts = []IssuePart{newIssuePart(issueKey, "The pull request", title, body, false)}
	}
	return pull
}

// IssueNotice is the part that has what wavedeck posted earlier, such as the question that a later comment answers.
func IssueNotice(key, body string) IssuePart {
	part := newIssuePart(key, "What an earlier worker on this issue said; any files that it did not push are lost", "", body, true)
	part.Images, part.isBackground = nil, true
	return part
}

// After adds the feedback to the brief of a worker that starts from an existing pull request.
func (f Feedback) After(brief, bin string) string {
	const begun = "Your worktree has the work of the open pull request already. Do not begin again: change only what the latest replies " +
		"or the feedback ask for. If they ask for nothing, report done; wavedeck then merges the base, and tells you of any conflict."
	var p page
	if p.add(brief); !strings.Contains(brief, begun) {
		p.add(begun)
	}
	if len(f.FailedJobs)+len(f.Threads) > 0 {
		p.add(f.Text(0, 0, bin))
	}
	return p.String()
}

// IsSettled reports whether some worker has been given the part as it is now. It gets the short digests of what they have.
func (p IssuePart) IsSettled(settled []string) bool {
	return slices.Contains(settled, worker.ShortDigests(p.digest)[0])
}
