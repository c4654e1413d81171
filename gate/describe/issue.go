package describe

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// IssueWords are what a run has to say on an issue. A stranger may read them, so they hold nothing of the machine:
// no path, no screen, and no error of git's.
type IssueWords struct {
	Status   string // Markdown, for the one comment that is edited in place
	Settled  string // a hidden line, which must end the status
	IsQueued bool   // the status says only that the work is yet to begin

	// A notice is a new comment, so that people are notified. Its key is empty if there is none.
	NoticeKey string
	Notice    []forge.Paragraph
	Worker    *worker.Facts       // whose words it has
	Pull      *worker.PullRequest // that worker's, if any
	HasReport bool                // the longer text of that worker's report belongs after it

	takesReply bool
}

const (
	taken = "**wavedeck has taken this issue.** "
	// PullLead comes before the address of a pull request in a status.
	PullLead = "\n\nIts pull request is "

	howToReply = "A reply here from someone who can write to the repository sets the worker going again."
	// IssueWithheld is added to a status while something that an outsider wrote has not been given to the worker.
	IssueWithheld = "The reporter has since added or changed something. The worker gets that once someone who can write to the " +
		"repository replies, or adds the label again."
)

// LeftAlone is the status of an issue on which work should not begin.
func LeftAlone(why string) IssueWords {
	return IssueWords{Status: "**wavedeck is leaving this issue alone**, as " + why + "."}
}

// Merged is the status of an issue that is open although its pull request is merged.
func Merged(pullURL string) IssueWords {
	return IssueWords{Status: taken + "The work is merged." + PullLead + pullURL}
}

// Rejected says why an issue is left alone whose pull request a person has closed.
func Rejected(ref string) string {
	return "its pull request " + ref + " was closed without being merged; to ask for another try, add the label again"
}

// settled is the hidden line by which a run on another machine knows what the worker has dealt with. It is empty while the
// pull request lacks some of that.
func settled(w *worker.Facts, hasNotice bool) string {
	isIdle := w.IsProposed() || hasNotice || w.OnlyWatchesPull() && !w.Issue.NeedsWork
	if !w.HasPull(worker.PullOpen) || w.Issue.HasNews || !isIdle {
		return ""
	}
	keys := slices.AppendSeq(slices.Clone(w.Told), maps.Values(w.Issue.Heard))
	if hasNotice {
		keys = append(keys, w.NoticeKey())
	}
	return forge.Settled(append(worker.ShortDigests(keys...), w.Issue.Settled...))
}

// OnIssue says how the work on an issue stands. It gets the issue's workers, and why each of those that waits does so.
func OnIssue(l *ledger.Ledger, workers []*worker.Facts, reasons map[int]decide.Reason) IssueWords {
	w := foremost(workers, reasons)
	reason, words := reasons[w.Number], IssueWords{Worker: w, Pull: w.PullRequest()}
	if reason.Cause == decide.OtherWorker && reason.Other != nil && reason.Other.Spec.Subject == w.Number {
		reason = reasons[reason.Other.Number]
	}
	stands := "A worker is on it."
	switch pull := w.PullRequest(); {
	case w.State() == worker.Landed && pull == nil:
		stands = "The work has landed in a local clone."
	case w.IsProposed() && w.State() == worker.Landed:
		stands = proposed(w)
	case w.State() == worker.Landed || w.IsNeedless() && w.HasPull(worker.PullMerged):
		stands = "The work is merged."
	case w.IsNeedless() && pull != nil:
		return LeftAlone(Rejected(pull.Ref()))
	case w.IsNeedless() || w.Issue.WhyWithdrawn == worker.ClaimedElsewhere:
		return IssueWords{} // the other run speaks for it
	case w.StopReason == worker.IssueWithdrawn:
		why := cmp.Or(w.Issue.WhyWithdrawn, "the issue was closed or lost its label") // a migrated record does not say
		if !w.HasBegun() {
			return LeftAlone(why)
		}
		stands = "The work is stopped, as " + why + "."
	case !w.StoppedAt.IsZero() && w.LimitStop() == nil:
		stands = "The work was stopped by hand."
	case w.PullWasClosed():
		stands = "Its pull request was closed without being merged. Replies reach the worker only once that is reopened."
	case reason.Cause == decide.Unconfirmed && w.Spec.AwaitsApproval:
		stands = "It waits for approval, as its author cannot write to the repository. " +
			"To approve it as it is now, a maintainer removes the label and adds it again."
	case reason.Cause == decide.Unconfirmed:
		stands = "It waits for approval, by `wavedeck dispatch --ready " + reason.Worker.Name + "`."
	case w.WaitsForBase():
		stands = "A check fails on the base branch too. The work goes on once that is mended."
	case needsPerson(l, reason) && w.OnlyWatchesPull() && w.IsSettled(w.NoticeKey()):
		return IssueWords{} // an earlier run has said so
	case needsPerson(l, reason):
		stands = words.addNotice(l, reason)
	case w.State() == worker.Waiting && pull == nil:
		stands, words.IsQueued = "It waits for its turn.", true
	case w.HasPull(worker.PullOpen):
		stands = proposed(w)
	case w.Accepted():
		stands = "The work is finished and checked."
	}
	words.Status, words.Settled = taken+stands, settled(w, words.NoticeKey != "")
	if pull := w.PullRequest(); pull != nil {
		words.Status += PullLead + pull.URL
	}
	return words
}

// proposed says how an open pull request stands that needs nobody yet. It names a green commit, since the status outlasts the run.
func proposed(w *worker.Facts) string {
	switch p := w.PullRequest(); {
	case !w.IsPushed() && !w.OnlyWatchesPull():
		return "The worker is revising its pull request."
	case w.IsDraftToJudge():
		return "The work is a draft, as it passes only with its own changes to the tests. A person must judge those."
	case w.PullStanding() != worker.PullGreen:
		return "The work is proposed, and is not green yet."
	case p.Checks == worker.ChecksNone:
		return "The work is proposed. No CI has run on it."
	default:
		return fmt.Sprintf("The work is proposed, and is green as of %.12s.", p.Head)
	}
}

// foremost picks, among rivals, the one that has got furthest. One that needs a person speaks only if all the others do.
func foremost(workers []*worker.Facts, reasons map[int]decide.Reason) *worker.Facts {
	rank := func(w *worker.Facts) int {
		return slices.Index([]bool{
			w.State() == worker.Landed, w.PullRequest() != nil, w.Accepted(),
			w.StoppedAt.IsZero() && reasons[w.Number].Cause != decide.NeedsOwner, w.State() == worker.Blocked, w.StoppedAt.IsZero(), true,
		}, true)
	}
	return slices.MinFunc(workers, func(a, b *worker.Facts) int { return rank(a) - rank(b) })
}

func needsPerson(l *ledger.Ledger, r decide.Reason) bool {
	switch r.Cause {
	case "", decide.NoSlot, decide.MachineFull, decide.UsageLimit, decide.OverBudget, decide.PullIsDraft:
		return false
	}
	return !r.Passes && ReasonError(l, r) != nil
}

// addNotice says what the work needs of a person, and returns that in a sentence for the status.
func (words *IssueWords) addNotice(l *ledger.Ledger, r decide.Reason) (stands string) {
	w, own := words.Worker, forge.Own
	note := forge.Quoted("")
	if final := w.Final(); final != nil {
		note = forge.Quoted(final.Note)
	}
	subject := "issue"
	if p := w.PullRequest(); p != nil && p.URL == w.Spec.Source {
		subject = "pull request"
	}
	gaveUp := "**wavedeck gave up on this " + subject + ".** "
	kind, stands := forge.GaveUp, "The worker gave up, for the reason below."
	occasion := occasionOf(w, r.Cause)
	isAboutWork := r.Worker.Number == w.Number && r.Cause == decide.NeedsOwner
	switch state := w.State(); {
	case w.LimitStop() != nil:
		words.Notice = []forge.Paragraph{own(gaveUp + "The worker " + w.LimitStop().Reason + ".")}
	case isAboutWork && w.Plan() != nil:
		kind, stands = forge.Plan, "The worker's plan, below, waits for approval."
		approval := own("To approve it, reply with `approve` as your first line. Any other reply asks for a new plan.")
		words.Notice, words.HasReport = []forge.Paragraph{own("**wavedeck has a plan.**"), approval, note}, true
	case isAboutWork && state == worker.Blocked && w.Final() != nil:
		kind, stands = forge.Question, "The worker has a question, below."
		words.Notice, words.HasReport = []forge.Paragraph{own("**wavedeck has a question.**"), note}, true
	case isAboutWork && w.FoundNothingToChange():
		kind, stands = forge.NoChange, "The worker found nothing to change, for the reason below."
		words.Notice, words.HasReport = []forge.Paragraph{own("**wavedeck found nothing to change.** The worker says:"), note}, true
	case isAboutWork && (state == worker.Failed || state == worker.Partial):
		words.Notice, words.HasReport = []forge.Paragraph{own(gaveUp + "The worker says:"), note}, true
	case isAboutWork && state == worker.Rejected:
		tries := text.Count(w.AttemptsSpent(), "attempt")
		words.Notice = []forge.Paragraph{own(gaveUp + "After " + tries + ", the work does not pass:"), forge.Quoted(w.Verdict().Reason()), note}
	case isAboutWork && (state == worker.Silent || state == worker.Gone):
		words.Notice = []forge.Paragraph{own(gaveUp + "The worker ended without saying how it had fared.")}
		if v := w.LastVerdict(); v != nil && v.Result == worker.Fail {
			words.Notice = append(words.Notice, own("When its work was last checked, it did not pass:"), forge.Quoted(v.Reason()))
		}
	case (w.IsProposed() || w.OnlyWatchesPull()) && r.Cause != decide.JobFailed && r.Cause != decide.Damaged:
		kind, stands = "pull", "Its pull request needs a person."
		why := ReasonError(l, r).Error()
		if red := w.RedReason(); red != "" {
			why = "It " + red + "."
		}
		words.Notice = []forge.Paragraph{own("**" + w.PullRequest().URL + " needs a person.**"), forge.Quoted(why), jobLinks(w.PullRequest().CI)}
		if final := w.Final(); w.RoundNumber() > 1 && final != nil && final.Note != "" {
			words.Notice = append(words.Notice, own("The worker last said:"), note)
		}
		// A round that changed nothing is no news, unless it answers a reply on the issue.
		occasion = fmt.Sprint(w.CreatedAt.UnixNano(), w.PullRequest().Head, why, w.Issue.Heard)
	default:
		kind, stands = "stuck", "It needs a person at the machine where wavedeck runs."
		words.Notice = []forge.Paragraph{own("**wavedeck cannot go on with this " + subject + ".** " + stands),
			own("There, `wavedeck show " + r.Worker.Name + "` says why.")}
	}
	if kind == forge.GaveUp && w.HasPull(worker.PullOpen) && w.RedReason() != "" {
		words.Notice = append(words.Notice, forge.Quoted("Its pull request "+w.RedReason()+"."), jobLinks(w.PullRequest().CI))
	}
	words.takesReply = kind != "stuck" && kind != forge.Plan && w.StoppedAt.IsZero()
	words.NoticeKey = kind + "-" + worker.DigestOf(occasion)
	return stands
}

// jobLinks lists the pages of the first few jobs that keep a pull request red.
func jobLinks(ci worker.CI) forge.Paragraph {
	const mostLinks = 3
	var urls []string
	for _, job := range ci.Failed {
		urls = append(urls, job.URL)
	}
	for _, job := range ci.Stuck {
		urls = append(urls, job.URL)
	}
	return forge.Links(urls[:min(len(urls), mostLinks)]...)
}

// occasionOf tells one time that a worker waits from another.
func occasionOf(w *worker.Facts, cause decide.Cause) string {
	return fmt.Sprint(w.CreatedAt.UnixNano(), w.RoundNumber(), w.FinalID(), cause)
}

// PlanKey is the key of the notice that has the plan with which the worker waits.
func PlanKey(w *worker.Facts) string {
	return forge.Plan + "-" + worker.DigestOf(occasionOf(w, decide.NeedsOwner))
}

// NoticeWith returns the whole notice, with the longer text of the worker's report.
func (words IssueWords) NoticeWith(report string) []forge.Paragraph {
	all := append(slices.Clone(words.Notice), forge.Quoted(report))
	if words.takesReply {
		all = append(all, forge.Own(howToReply))
	}
	return all
}
