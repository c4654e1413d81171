package describe

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// maxTitle is the most characters of a goal that fit in a list of workers.
const maxTitle = 60

// A Line is the one thing to know about a worker besides its state. The worker's name, Verb and Text make a sentence.
// Text alone is short enough for a narrow column.
type Line struct{ Verb, Text string }

// TitleVerb is the Verb of a Line that has nothing to say but the worker's goal.
const TitleVerb = "·"

func (l Line) String() string { return strings.TrimSpace(l.Verb + " " + l.Text) }

// Summary returns the one thing to know about a worker besides its state.
func Summary(w *worker.Facts, wave *worker.Wave) Line {
	state, report, verdict := w.State(), w.Report(), w.Verdict()
	isQueuedBehindPerson := len(w.Queue) > 0 && w.Live && w.Launch != nil && w.Launch.Draft
	switch {
	case state == worker.Unknown:
		return Line{"has", "a damaged record"}
	case state == worker.Unreachable:
		return Line{"is", Unreachable(w)}
	case w.LinkStatus.Pending != "":
		return Line{"", "waits: " + w.LinkStatus.Pending}
	case state == worker.Gone && w.WhyLost() != "":
		return Line{"", "ended: " + w.WhyLost()}
	case state == worker.Waiting:
		return waiting(w, wave)
	case w.LimitStop() != nil:
		return Line{"", w.LimitStop().Reason}
	case state == worker.Stalled:
		verb, rest := w.StallWords()
		return Line{verb, rest}
	case state == worker.Silent:
		return Line{"is", "idle with no report"}
	case state == worker.Gone && w.Launch.Exit == nil:
		return Line{"", "lost its host"}
	case state == worker.Gone:
		return Line{"", "ended: " + text.Escape(w.Launch.Exit.Reason)}
	case w.UndoneLanding != nil && state == worker.Accepted:
		return Line{"is", "no longer on " + text.Escape(w.UndoneLanding.Branch) + ": its landing was undone"}
	case isOnRemote(w):
		return onRemote(w)
	case w.HeldByPerson() && !w.Closed():
		return Line{"has", "a person at its pane"}
	case isQueuedBehindPerson:
		return Line{"has", "a message waiting behind a typed line"}
	case state == worker.Starting && w.Launch != nil && w.Launch.Activity == worker.Preparing:
		return Line{"is", text.Escape(cmp.Or(w.Launch.Detail, "preparing its worktree"))}
	case len(w.Queue) > 0 && len(w.Rounds) > 0:
		return Line{"has", text.Count(len(w.Queue), "message") + " queued"}
	case w.FoundNothingToChange():
		return Line{"found nothing to change:", text.Quote(report.Note)}
	case verdict != nil && verdict.Result != worker.Pass && !w.Closed():
		return Line{"did not pass", VerdictProblem(verdict)}
	case w.Plan() != nil:
		return Line{"", w.BlockedReason() + QuotedNote(report)}
	case w.IsPersonsTurn():
		return Line{"", w.BlockedReason()}
	case report != nil && report.Note != "":
		return Line{"says", text.Quote(report.Note)}
	case state == worker.Working && w.WaitsForPerson():
		return Line{"is", "interactive, and waits for you"}
	case len(w.Malformed) > 0:
		return Line{"wrote", "a malformed report"}
	}
	return Line{TitleVerb, text.Escape(w.Spec.Title)}
}

// Detail is Summary for a table, in which the worker's name is in another column.
func Detail(w *worker.Facts, wave *worker.Wave) string {
	line := Summary(w, wave)
	if detail := pullDetail(w, line); detail != "" {
		return detail
	}
	switch line.Verb {
	case TitleVerb:
		return text.Escape(text.Clip(w.Spec.Title, maxTitle))
	case "is":
		return line.Text
	case "starts":
		var others []string
		for _, other := range waitsFor(w, wave) {
			others = append(others, fmt.Sprintf("%s (%s)", other.Name, other.State()))
		}
		return "after " + strings.Join(others, ", ")
	}
	return line.String()
}

// Change is the line with which a run tells of a worker's new state.
func Change(w *worker.Facts, wave *worker.Wave) string {
	detail := Detail(w, wave)
	if w.State() == worker.Landed {
		detail = "on " + text.Escape(w.Current().Landed.Branch) + " as " + landedAs(w)
	}
	return fmt.Sprintf("%s %s: %s", w.Name, Status(w, wave), detail)
}

func waitsFor(w *worker.Facts, wave *worker.Wave) (others []*worker.Facts) {
	for _, number := range wave.WaitsFor(w) {
		if other := wave.Get(number); other != nil {
			others = append(others, other)
		}
	}
	return others
}

func waiting(w *worker.Facts, wave *worker.Wave) Line {
	var others []string
	for _, other := range waitsFor(w, wave) {
		others = append(others, other.Name)
	}
	switch {
	case len(others) > 0:
		return Line{"starts", "after " + strings.Join(others, ", ")}
	case w.Spec.AwaitsApproval:
		return Line{"is", "ready; an outsider's issue needs approval"}
	case w.OnlyWatchesPull():
		return onRemote(w)
	case w.Spec.NeedsHuman():
		return Line{"is", "ready; needs a person"}
	}
	return Line{"is", "ready to start"}
}

// Unreachable says which machine does not answer, when it last did, and why it does not.
func Unreachable(w *worker.Facts) string {
	heard := "never heard from"
	if at := w.LinkStatus.HeardAt; !at.IsZero() {
		heard = "last heard at " + at.Local().Format(time.TimeOnly)
	}
	return strings.TrimSuffix(fmt.Sprintf("on %s, %s: %s", w.PlacedOn(), heard, text.Escape(w.LinkStatus.Problem)), ": ")
}

// VerdictProblem is the verdict's Reason, safe to print.
func VerdictProblem(v *worker.Verdict) string { return text.Escape(v.Reason()) }

// ExitReason says, as a clause, what became of a worker's process.
func ExitReason(w *worker.Facts) string {
	switch {
	case w.LimitStop() != nil:
		return "it " + w.LimitStop().Reason + ", and was stopped"
	case !w.StoppedAt.IsZero():
		return "it was stopped"
	case w.Live:
		return "it is running"
	case w.Launch == nil:
		return "it has not started"
	case w.WhyLost() != "" || w.Launch.Exit == nil:
		return w.EndReason()
	}
	return "it ended with " + text.Escape(w.Launch.Exit.Reason)
}
