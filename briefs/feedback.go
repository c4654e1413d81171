package briefs

import (
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/worktree"
)

// pullDescription tells a worker how to write the title and the description of its pull request.
const pullDescription = `a line "Title: …", and then a description of the whole change for a reviewer, in Markdown. ` +
	"Fill in the repository's pull request template, if it has one"

// Feedback is what a worker must hear about its pull request.
type Feedback struct {
	Ref        string // of the pull request, such as "#7"
	FailedJobs []FailedJob
	Threads    []Thread
}

// A FailedJob is a job of CI, with the output of its failing steps and its annotations.
type FailedJob struct {
	Name, Summary string
	Output        []string
}

// A Thread is some remarks that get one answer.
type Thread struct {
	ID, Path        string
	StartLine, Line int
	Remarks         []Remark
}

// A Remark is a comment or a review. One that is not new is shown for the sake of a later one.
type Remark struct {
	Author, Body                       string
	IsNew, ByOutsider, RequestsChanges bool
}

func (t Thread) fenced(r Remark) string {
	label := "Comment"
	if r.RequestsChanges {
		label = "Request for changes"
	} else if !r.IsNew {
		label = "Earlier comment"
	}
	label += " by " + text.Quote(r.Author)
	switch path := text.Escape(t.Path); {
	case t.StartLine > 0 && t.StartLine != t.Line:
		label += fmt.Sprintf(" on %s:%d-%d", path, t.StartLine, t.Line)
	case t.Line > 0:
		label += fmt.Sprintf(" on %s:%d", path, t.Line)
	case path != "":
		label += " on " + path
	}
	return text.Fence(label+", in thread "+t.ID, text.Clip(shownText(r.Body, !r.ByOutsider), maxStepOutput))
}

// Text returns the message for the feedback. Attempt is the one that now begins; 0 leaves the count out.
func (f Feedback) Text(attempt, attempts int, bin string) string {
	var p page
	p.add("Feedback from wavedeck on pull request " + f.Ref + ", which holds your work. " +
		"Only edit the files: wavedeck checks and pushes them." + attemptOf(attempt, attempts))
	if len(f.FailedJobs) > 0 {
		p.add("CI has failed. Fix the cause, within your scope and without weakening a check.")
	}
	for _, job := range f.FailedJobs {
		parts := []string{text.Clip(job.Summary, maxStepOutput)}
		for _, output := range job.Output {
			parts = append(parts, lastBytes(output, maxStepOutput))
		}
		p.add(quoted("The failure of "+text.Quote(job.Name), strings.TrimSpace(strings.Join(parts, "\n\n"))))
	}
	if len(f.Threads) > 0 {
		p.add("Reviewers have commented. Do what they rightly ask, within your scope. " +
			"If a comment needs no change, report done. If you disagree, report blocked and say why.")
	}
	for _, thread := range f.Threads {
		for _, remark := range thread.Remarks {
			p.add(thread.fenced(remark))
		}
	}
	toFile := "the file " + worktree.ReportFile
	if len(f.Threads) > 0 {
		p.add(fmt.Sprintf(`Answer each thread in %s, in plain text under a line such as "Reply to %s:". wavedeck posts your answers.`, toFile, f.Threads[0].ID))
	}
	p.add("If the pull request's title or description is no longer true, begin " + toFile + " with " + pullDescription +
		". If you write that file, add --file " + worktree.ReportFile + " when you report.")
	p.add(reportAgain(bin))
	return p.String()
}
