package worker

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/text"
)

// A PullState says whether a pull request is open.
type PullState string

const (
	PullOpen   PullState = "open"
	PullMerged PullState = "merged"
	PullClosed PullState = "closed" // without being merged
)

// Checks sums up the results of CI on a commit.
type Checks string

const (
	ChecksPending Checks = "pending"
	ChecksPass    Checks = "pass"
	ChecksFail    Checks = "fail"
	ChecksNone    Checks = "none" // CI has not begun, or there is none
)

// A PullRequest is a pull request as it was last seen.
type PullRequest struct {
	Number    int       `json:"number"`
	Sign      string    `json:"sign,omitempty"` // what the forge writes before Number, unless that is "#"
	URL       string    `json:"url"`
	Title     string    `json:"title,omitempty"`
	OwnTitle  string    `json:"own_title,omitempty"` // the last that the worker gave it; any other is a person's, and stays
	State     PullState `json:"state"`
	Draft     bool      `json:"draft,omitempty"`
	Base      string    `json:"base,omitempty"`      // the branch that it is to join
	WasGiven  bool      `json:"was_given,omitempty"` // it was open before the worker began
	Head      string    `json:"head"`
	HeadSince time.Time `json:"head_since"`          // when that head was first seen
	Conflicts bool      `json:"conflicts,omitempty"` // with its base
	Dequeued  bool      `json:"dequeued,omitempty"`  // a merge queue threw Head out
	CI
	// These outlast a head, since no result after a red one is not green.
	WasRed     bool     `json:"was_red,omitempty"`     // its checks have failed, and not passed since
	HaveFailed []string `json:"have_failed,omitempty"` // the jobs that have, and have not passed since

	Remarks  []Remark `json:"remarks,omitempty"`  // those that count
	Resolved []string `json:"resolved,omitempty"` // threads, as last asked
	Owed     []Owed   `json:"owed,omitempty"`
	Answered string   `json:"answered,omitempty"` // the last report that was posted as an answer
	Settled  []string `json:"settled,omitempty"`  // what wavedeck's answers there list; see Facts.IsSettled

	OpenedAt  time.Time `json:"opened_at,omitzero"`  // when it was first seen
	ChangedAt time.Time `json:"changed_at,omitzero"` // when State, Head, Checks, Conflicts or Dequeued last did
	UpdatedAt time.Time `json:"updated_at,omitzero"` // by the forge's clock; zero until the remarks have been read
	SeenAt    time.Time `json:"seen_at"`
}

// Ref is how the forge's pages refer to the pull request, such as "#7".
func (p PullRequest) Ref() string { return cmp.Or(p.Sign, "#") + strconv.Itoa(p.Number) }

// CI is what is known of the jobs on a pull request's head.
type CI struct {
	Checks  Checks      `json:"checks"`
	Running bool        `json:"running,omitempty"` // a job is queued or running
	Failed  []FailedJob `json:"failed,omitempty"`
	Stuck   []StuckJob  `json:"stuck,omitempty"`
	Reran   []string    `json:"reran,omitempty"` // each Rerun that has been asked for
	// IdleSince is when a result was first missed while no job was running.
	IdleSince time.Time `json:"idle_since,omitzero"`
	Overdue   bool      `json:"overdue,omitempty"` // it has been missed for so long that none is expected
	// BaseMended means that a job which failed on the base too has passed on a newer commit of the base.
	BaseMended bool `json:"base_mended,omitempty"`
}

// A FailedJob ran and failed.
type FailedJob struct {
	Name   string `json:"name"`
	URL    string `json:"url,omitempty"`
	Rerun  string `json:"rerun,omitempty"`   // by which the forge runs it again, if it can
	OnBase bool   `json:"on_base,omitempty"` // it fails without the worker's change too
}

// A StuckJob gets no result until a person acts. Why is a clause, such as "waits for approval".
type StuckJob struct {
	Name string `json:"name"`
	URL  string `json:"url,omitempty"`
	Why  string `json:"why"`
}

// A Remark is a comment or a review on a pull request.
type Remark struct {
	Key             string `json:"key"` // the forge's own, then "@" and a digest of the text
	Author          string `json:"author"`
	ByBot           bool   `json:"by_bot,omitempty"`
	RequestsChanges bool   `json:"requests_changes,omitempty"`
}

// Owed is an answer that is to be posted, once the worker has had the remark with this key and has reported.
type Owed struct {
	Key    string `json:"key"`
	Thread string `json:"thread,omitempty"` // empty for the conversation
	Round  int    `json:"round"`
}

// AwaitsCI reports whether an open pull request may still get a result for its head.
func (p *PullRequest) AwaitsCI() bool {
	return !p.Conflicts && (p.Running || p.Checks == ChecksPending || p.Checks == ChecksNone && !p.Overdue)
}

// Reruns lists what the forge has yet to be asked to run again.
func (p *PullRequest) Reruns() (reruns []string) {
	for _, job := range p.Failed {
		if job.Rerun != "" && !job.OnBase && !slices.Contains(p.Reran, job.Rerun) && !slices.Contains(reruns, job.Rerun) {
			reruns = append(reruns, job.Rerun)
		}
	}
	return reruns
}

// Untold returns those of the keys that no worker has been sent. A remark that was stored as told with no digest
// counts as told whatever its text.
func (w *Facts) Untold(keys ...string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		bare, _, _ := strings.Cut(key, "@")
		return slices.Contains(w.Told, key) || slices.Contains(w.Told, bare) || w.IsSettled(key)
	})
}

// CIKey is the key under which a worker is told that a job has failed on its pull request's head. Each round that ended
// with no report changes it, because that round's message may never have been acted on.
func (w *Facts) CIKey(job string) string {
	key := "ci-" + w.PullRequest().Head
	for round := 1; round < len(w.Rounds); round++ {
		if len(w.FinalsOf(round)) == 0 {
			key += "+"
		}
	}
	return key + "@" + job
}

// FailuresToHear names the failed jobs that may be the worker's fault, and that it has an attempt for and has not been sent.
func (w *Facts) FailuresToHear() (names []string) {
	p := w.PullRequest()
	for _, job := range p.Failed {
		isSettled := !job.OnBase && !slices.Contains(p.Reruns(), job.Rerun)
		if isSettled && w.HasAttemptLeft() && len(w.Untold(w.CIKey(job.Name))) > 0 {
			names = append(names, job.Name)
		}
	}
	return names
}

// UntoldRemarks lists the remarks that the worker has not been sent, and says whether a person wrote one of them.
func (w *Facts) UntoldRemarks() (remarks []Remark, byPerson bool) {
	for _, remark := range w.PullRequest().Remarks {
		if len(w.Untold(remark.Key)) > 0 {
			remarks, byPerson = append(remarks, remark), byPerson || !remark.ByBot
		}
	}
	return remarks, byPerson
}

// MustHearOfRemarks reports whether a round for remarks is due. One that only bots drive needs an attempt.
func (w *Facts) MustHearOfRemarks() bool {
	remarks, byPerson := w.UntoldRemarks()
	return byPerson || len(remarks) > 0 && w.HasAttemptLeft()
}

// RequestKey is the key under which a worker is told of a request for changes to the work that it last pushed.
func (w *Facts) RequestKey(r Remark) string {
	bare, _, _ := strings.Cut(r.Key, "@")
	return bare + " of " + cmp.Or(w.Pushed.LastPush(), &Push{}).Snapshot.Tree
}

// unmetRequest returns a request for changes after which the worker changed nothing, or that it has no attempt for; or nil.
func (w *Facts) unmetRequest() *Remark {
	if !w.IsPushed() || w.MustHearOfRemarks() {
		return nil
	}
	for _, r := range w.PullRequest().Remarks {
		if r.RequestsChanges && (len(w.Untold(r.Key)) > 0 || slices.Contains(w.Told, w.RequestKey(r))) {
			return &r
		}
	}
	return nil
}

// AnswersDue lists the answers that can be posted now. That of a done waits until the work is pushed.
func (w *Facts) AnswersDue() []Owed {
	final := w.Final()
	if !w.HasPull(PullOpen) || final == nil || final.Status == StatusDone && !w.IsPushed() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(w.PullRequest().Owed), func(o Owed) bool {
		return o.Round > w.RoundNumber() || len(w.Untold(o.Key)) > 0
	})
}

// ReportIsAnswer reports whether the worker's final report has been posted on its pull request as an answer, or is about to be.
func (w *Facts) ReportIsAnswer() bool {
	return len(w.AnswersDue()) > 0 || w.Final() != nil && w.PullRequest().Answered == w.FinalID()
}

// A PullStanding sums up a pull request in one word.
type PullStanding string

const (
	PullGreen   PullStanding = "green"   // as far as checks go, it can be merged
	PullRed     PullStanding = "red"     // see RedReason
	PullWaiting PullStanding = "waiting" // for CI, or for its worker
)

// PullStanding is green, red or waiting for an open pull request, and otherwise its state. The worker must have one.
func (w *Facts) PullStanding() PullStanding {
	switch p := w.PullRequest(); {
	case p.State != PullOpen:
		return PullStanding(p.State)
	case w.RedReason() != "":
		return PullRed
	case p.AwaitsCI() || w.MustHearOfRemarks() || w.HasUnapprovedCommits():
		return PullWaiting
	case w.OnlyWatchesPull() && !w.PullNeedsWorker():
	case !w.IsPushed() || p.Head != w.Pushed.Head && w.CarriedBranch() == nil:
		return PullWaiting
	}
	return PullGreen
}

// RedReason says, as a clause, what keeps the worker's open pull request from being merged. It is "" if nothing is known to.
func (w *Facts) RedReason() string {
	p := w.PullRequest()
	switch request := w.unmetRequest(); {
	case p.Conflicts:
		return "conflicts with its base"
	case p.Checks == ChecksFail:
		return "has not passed CI" + p.problems()
	case p.Dequeued:
		return "was thrown out of the merge queue"
	case request != nil:
		return "lacks the changes that " + text.Quote(request.Author) + " asked for"
	}
	return ""
}

func (c CI) problems() string {
	const mostNamed = 3
	var clauses []string
	for _, job := range c.Failed {
		if clause := text.Quote(job.Name) + " failed"; job.OnBase {
			clauses = append(clauses, clause+", as it does on the base")
		} else {
			clauses = append(clauses, clause)
		}
	}
	for _, job := range c.Stuck {
		clauses = append(clauses, text.Quote(job.Name)+" "+job.Why)
	}
	if len(clauses) > mostNamed {
		clauses = append(clauses[:mostNamed], fmt.Sprintf("and %d more", len(clauses)-mostNamed))
	}
	return strings.TrimSuffix(": "+strings.Join(clauses, "; "), ": ")
}
