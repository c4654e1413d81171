package describe

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// Pull says in a few words how a pull request stands.
func Pull(p *worker.PullRequest) string {
	switch {
	case p.State == worker.PullMerged:
		return fmt.Sprintf("%s merged", p.Ref())
	case p.State == worker.PullClosed:
		return fmt.Sprintf("%s closed unmerged; needs a person", p.Ref())
	case p.Conflicts:
		return fmt.Sprintf("%s open, in conflict", p.Ref())
	}
	return fmt.Sprintf("%s open, checks: %s", p.Ref(), p.Checks)
}

// isOnRemote reports whether the one thing to know about a worker is its pull request or its pushed branch.
func isOnRemote(w *worker.Facts) bool {
	isMerged := w.HasPull(worker.PullMerged) && w.State() == worker.Landed
	return isMerged || w.IsPushed() || w.PullWasClosed() || w.PullRequest() != nil && !w.HasBegun()
}

func onRemote(w *worker.Facts) Line {
	if w.PullRequest() == nil || w.IsPushed() && w.HasPull(worker.PullMerged) {
		return Line{"is", "pushed to " + text.Escape(w.Pushed.PushRemote+"/"+w.Pushed.Branch)}
	}
	if w.IsPushed() && !w.StoppedAt.IsZero() {
		return Line{"is", "stopped; " + Pull(w.PullRequest())}
	}
	if p := w.PullRequest(); p.State == worker.PullOpen && !p.Conflicts && p.Checks != worker.ChecksFail && w.RedReason() != "" {
		return Line{"has pull request", Pull(p) + ", but it " + w.RedReason()}
	}
	if w.HasPull(worker.PullOpen) && w.MustHearOfRemarks() {
		return Line{"has pull request", Pull(w.PullRequest()) + ", with comments to answer"}
	}
	return Line{"has pull request", Pull(w.PullRequest())}
}

// pullDetail adds to a worker's detail its pull request, or how old the facts about that are. It returns "" if there is
// nothing to add.
func pullDetail(w *worker.Facts, line Line) string {
	p := w.PullRequest()
	if !w.HasPull(worker.PullOpen) && (!w.HasPull(worker.PullMerged) || isOnRemote(w)) {
		return ""
	}
	if isOnRemote(w) {
		return fmt.Sprintf("%s (seen %s ago)", line.Text, Age(p.SeenAt))
	}
	detail := text.Clip(strings.TrimPrefix(line.String(), TitleVerb+" "), 2*maxTitle)
	if p.State == worker.PullMerged {
		return fmt.Sprintf("%s was merged without its latest round: %s", p.Ref(), detail)
	}
	return fmt.Sprintf("%s: %s", p.Ref(), detail)
}

func pullError(w *ledger.Worker, what, hint string) error {
	return apperr.Errorf("pull request %s of worker %q %s", w.PullRequest().Ref(), w.Name, what).
		WithKind(apperr.NeedsPerson).WithHint(hint, w.Name)
}

// destinationFlags returns the flags with which land takes the work where it has been going.
func destinationFlags(w *worker.Facts) []string {
	switch {
	case w.PullRequest() != nil || w.IsPushed():
		return []string{"--pr"}
	case w.Pushed != nil:
		return []string{"--push"}
	}
	return nil
}

// Standing is a text that changes whenever a run has something new to say of the worker.
func Standing(w *worker.Facts) string {
	if p := w.PullRequest(); p != nil && w.State() != worker.Landed {
		return string(w.State()) + Pull(p) + w.RedReason()
	}
	return string(w.State())
}

// Published says where land has taken the worker's work.
func Published(w *worker.Facts) string {
	switch landing := w.LastLanding(); {
	case w.IsPushed() && w.State() != worker.Landed:
		said := fmt.Sprintf("pushed to %s/%s as %.12s", w.Pushed.PushRemote, w.Pushed.Branch, w.Pushed.LastPush().Commit)
		if w.HasPull(worker.PullOpen) {
			said += "\n  " + w.PullRequest().URL
		}
		return said
	case w.State() != worker.Landed:
		return fmt.Sprintf("%s, not landed", w.State())
	case landing.Empty:
		return "landed, with nothing to add to " + landing.Branch
	default:
		return fmt.Sprintf("landed on %s as %.12s", landing.Branch, landing.Commit)
	}
}

// Whereabouts lists what is known of the worker's work on a remote, each under a heading of one word.
func Whereabouts(w *worker.Facts) (lines []Line) {
	if push := w.Pushed.LastPush(); push != nil {
		lines = append(lines, Line{"pushed", fmt.Sprintf("to %s/%s, as %.12s", w.Pushed.PushRemote, w.Pushed.Branch, push.Commit)})
	}
	if p := w.PullRequest(); p != nil {
		lines = append(lines, Line{"pull", fmt.Sprintf("%s, %s ago: %s", Pull(p), Age(p.SeenAt), p.URL)})
	}
	return lines
}

// onForge says under which word the lead lists a worker's pull request, or returns "".
func onForge(w *worker.Facts) worker.PullStanding {
	if w.HasPull(worker.PullMerged) || w.HasPull(worker.PullOpen) && !w.Pruned() {
		return w.PullStanding()
	}
	return ""
}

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

func pullCaveat(w *worker.Facts) string {
	unsent, _ := w.UntoldRemarks()
	switch p, standing := w.PullRequest(), w.PullStanding(); {
	case standing == worker.PullRed:
		return w.RedReason()
	case w.IsDraftToJudge():
		return whyDraft(w)
	case standing != worker.PullGreen:
	case len(unsent) > 0:
		return "no attempt was left for " + text.Count(len(unsent), "remark") + " by bots"
	case p.Draft:
		return "is a draft"
	case p.Checks == worker.ChecksNone:
		return "has no CI"
	}
	return ""
}

// whyDraft is for a worker whose draft waits to be judged.
func whyDraft(w *worker.Facts) string {
	if v := w.Verdict(); v != nil && len(v.Judges) > 0 {
		return "is a draft, as the work passes only with its own " + text.QuoteList(v.Judges)
	}
	return "is a draft, as the work has changed what counts as right"
}

func pullTitle(w *worker.Facts) string { return cmp.Or(w.PullRequest().Title, w.Spec.Title) }

func hasPullWhich(w *worker.Facts, clause string) string {
	return fmt.Sprintf("has pull request %s, which %s", w.PullRequest().Ref(), clause)
}
