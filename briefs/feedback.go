package briefs

import (
	"fmt"

	"github.com/wavedeck/wavedeck/internal/text"
)

// Feedback is what a worker must hear about its pull request.
type Feedback struct {
	Number     int
	FailedJobs []Failure // of CI, each with its log
	Comments   []Comment
}

// Text returns the message for the feedback. Attempt is the one that now begins; 0 leaves the count out.
func (f Feedback) Text(attempt, attempts int, bin string) string {
	var p page
	p.add(fmt.Sprintf("Feedback from wavedeck on pull request #%d, which holds your work. ", f.Number) +
		"Only edit the files: wavedeck checks and pushes them." + attemptOf(attempt, attempts))
	if len(f.FailedJobs) > 0 {
		p.add("CI has failed. Fix the cause, within your scope and without weakening a check.")
	}
	for _, job := range f.FailedJobs {
		p.add(quoted("The end of the log of "+text.Quote(job.Step), lastBytes(job.Detail, maxStepOutput)))
	}
	if len(f.Comments) > 0 {
		p.add("Reviewers have commented. Do what they rightly ask, within your scope. " +
			"If a comment needs no change, report done. If you disagree, report blocked and say why.")
	}
	for _, comment := range f.Comments {
		comment.Body = text.Clip(comment.Body, maxStepOutput)
		p.add(comment.fenced())
	}
	p.add(reportAgain(bin))
	return p.String()
}
