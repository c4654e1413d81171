package describe

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// PullTotals count pull requests by their standing.
type PullTotals struct {
	Green   int `json:"green"`
	Red     int `json:"red"`
	Waiting int `json:"waiting"`
	Merged  int `json:"merged"`
}

// onForge says under which word the lead lists a worker's pull request, or returns "".
func onForge(w *worker.Facts) worker.PullStanding {
	if w.HasPull(worker.PullMerged) || w.HasPull(worker.PullOpen) && !w.Pruned() {
		return w.PullStanding()
	}
	return ""
}

func (t *PullTotals) add(w *worker.Facts) {
	switch onForge(w) {
	case "":
	case worker.PullGreen:
		t.Green++
	case worker.PullRed:
		t.Red++
	case worker.PullWaiting:
		t.Waiting++
	default:
		t.Merged++
	}
}

func (t PullTotals) open() int { return t.Green + t.Red + t.Waiting }

// questionURL is where a blocked worker's question can be answered, or "".
func questionURL(w *worker.Facts) string {
	if w.HasPull(worker.PullOpen) {
		return w.PullRequest().URL
	}
	if w.Spec.IsFromIssue() {
		return cmp.Or(w.Spec.IssueURL, w.Spec.Source)
	}
	return ""
}

// Lead counts and lists the pull requests, the questions, and the other issues that need a person.
// It has no lines if none of the work is on a forge.
func (s WaveSummary) Lead() Section {
	pulls := s.Totals.Pulls
	lead := Section{Heading: fmt.Sprintf("Pull requests: %d green, %d red, %d waiting, %d merged; %s",
		pulls.Green, pulls.Red, pulls.Waiting, pulls.Merged, Count(s.Totals.Questions, "question"))}
	add := func(word, title, url, more string) {
		line := fmt.Sprintf("  %-8s  %s  %s", word, text.Escape(text.Clip(title, maxTitle)), text.Escape(url))
		if lead.Lines = append(lead.Lines, strings.TrimRight(line, " ")); more != "" {
			lead.Lines = append(lead.Lines, strings.Repeat(" ", 12)+more)
		}
	}
	for _, standing := range []worker.PullStanding{worker.PullGreen, worker.PullRed, worker.PullWaiting, worker.PullStanding(worker.PullMerged)} {
		for _, w := range s.Workers {
			if p := w.PullRequest(); onForge(&w.Facts) == standing {
				add(string(standing), cmp.Or(p.Title, w.Spec.Title), p.URL, pullCaveat(&w.Facts))
			}
		}
	}
	isOnForge := len(lead.Lines) > 0
	for _, w := range s.Workers {
		if w.State() == worker.Blocked {
			asks := w.BlockedReason() // an interactive worker is blocked with no report
			if final := w.Final(); final != nil {
				asks = text.Quote(final.Note)
			}
			add("question", w.Spec.Title, questionURL(&w.Facts), asks)
			isOnForge = isOnForge || questionURL(&w.Facts) != ""
		}
	}
	others := 0
	for _, w := range s.Workers {
		if w.NeedsYou != "" && w.WorksOnIssue() && w.State() != worker.Blocked && onForge(&w.Facts) == "" {
			add("issue", w.Spec.Title, w.Spec.IssueURL, w.NeedsYou)
			others++
		}
	}
	if others > 0 {
		lead.Heading += "; " + Count(others, "other issue") + " for you"
	} else if !isOnForge {
		return Section{}
	}
	return lead
}

func pullCaveat(w *worker.Facts) string {
	unsent, _ := w.UntoldRemarks()
	switch p, standing := w.PullRequest(), w.PullStanding(); {
	case standing == worker.PullRed:
		return w.RedReason()
	case standing != worker.PullGreen:
	case len(unsent) > 0:
		return "no attempt was left for " + Count(len(unsent), "remark") + " by bots"
	case p.Draft:
		return "is a draft"
	case p.Checks == worker.ChecksNone:
		return "has no CI"
	}
	return ""
}
