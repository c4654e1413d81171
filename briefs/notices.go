package briefs

import (
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// Notice tells a worker of a verdict that need not be its fault.
func Notice(cause worker.StepCause, detail, bin string) string {
	var p page
	if cause == worker.RedBase {
		p.add("Message from wavedeck: a check fails on your work, and fails in the same way on the base without it. " +
			"If your task is to mend that, do so. If it is not, change nothing and report done: " +
			"your work is checked again when the base is mended.")
	} else {
		p.add("Message from wavedeck: your work passes only with its own versions of the files that judge it, " +
			"such as tests or their settings. Restore those files, and make the code pass them. " +
			"If the task needs them to change, keep them, and say why in your report's note: a person will read that.")
	}
	p.add(quoted("What the check found", lastBytes(detail, maxStepOutput)), reportAgain(bin))
	return p.String()
}

// OwnJudgesForReview tells a review that the work has changed what counts as right. It is "" if the work has not.
func OwnJudgesForReview(work *worker.Facts) string {
	v := work.LastVerdict()
	if v == nil || len(v.Judges) == 0 {
		return ""
	}
	var p page
	p.add("The work fails its checks with the base's versions of the files below. " +
		"Your approval lets it land with its own. Approve only if the task needs each of those changes.")
	p.add(quoted("The files", lastBytes(strings.Join(v.Judges, "\n"), maxStepOutput)),
		quoted("The failure", lastBytes(v.Output, maxStepOutput)))
	if final := work.Final(); final != nil && final.Note != "" {
		p.add("The worker's note, in its own words: " + text.Quote(final.Note))
	}
	return p.String()
}
