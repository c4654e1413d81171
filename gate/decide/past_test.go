package decide

import (
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestTheCourseForAnIssueWithNoWorker(t *testing.T) {
	then := time.Unix(1e9, 0)
	before, after := then.Add(-time.Second), then.Add(time.Second)
	for name, c := range map[string]struct {
		past Past
		want Course
	}{
		"new":                                  {Past{}, Begin},
		"proposed, with a question":            {Past{Pull: worker.PullOpen, AskedAt: then}, LookAfter},
		"proposed, and pruned by hand":         {Past{Pull: worker.PullOpen, EndedAt: then}, LeaveDone},
		"merged":                               {Past{Pull: worker.PullMerged, ClosedAt: then, ReopenedAt: before, LabelledAt: then}, LeaveMerged},
		"merged and reopened":                  {Past{Pull: worker.PullMerged, ClosedAt: then, ReopenedAt: then}, Begin},
		"merged, reopened, and asked about":    {Past{Pull: worker.PullMerged, ClosedAt: before, ReopenedAt: then, AskedAt: after}, AwaitReply},
		"rejected and edited":                  {Past{Pull: worker.PullClosed, ClosedAt: then, EditedAt: after}, LeaveRejected},
		"rejected and reopened by an outsider": {Past{Pull: worker.PullClosed, ClosedAt: then, ReopenedAt: after}, LeaveRejected},
		"rejected and labelled again":          {Past{Pull: worker.PullClosed, ClosedAt: then, LabelledAt: after}, Begin},
		"landed here":                          {Past{EndedAt: then, LabelledAt: before}, LeaveDone},
		"landed here and reopened":             {Past{EndedAt: then, ReopenedAt: after}, Begin},
		"answered by an edit":                  {Past{AskedAt: then, EditedAt: after}, Begin},
	} {
		if got := c.past.Course(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
