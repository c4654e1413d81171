package describe

import (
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

// Lead counts and lists the pull requests, the questions, and the other issues that need a person.
// It has no lines if none of the work is on a forge.
func (s WaveSummary) Lead() Section {
	pulls := s.Totals.Pulls
	lead := Section{Heading: fmt.Sprintf("Pull requests: %d green, %d red, %d waiting, %d merged; %s",
		pulls.Green, pulls.Red, pulls.Waiting, pulls.Merged, text.Count(s.Totals.Questions, "question"))}
	add := func(word, title, url, more string) {
		line := fmt.Sprintf("  %-8s  %s  %s", word, text.Escape(text.Clip(title, maxTitle)), text.Escape(url))
		if lead.Lines = append(lead.Lines, strings.TrimRight(line, " ")); more != "" {
			lead.Lines = append(lead.Lines, strings.Repeat(" ", 12)+more)
		}
	}
	for _, standing := range []worker.PullStanding{worker.PullGreen, worker.PullRed, worker.PullWaiting, worker.PullStanding(worker.PullMerged)} {
		for _, w := range s.Workers {
			if onForge(&w.Facts) == standing {
				add(string(standing), pullTitle(&w.Facts), w.PullURL(), pullCaveat(&w.Facts))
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
		lead.Heading += "; " + text.Count(others, "other issue") + " for you"
	} else if !isOnForge {
		return Section{}
	}
	return lead
}
