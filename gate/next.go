package gate

import (
	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/gate/reviews"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

const ready = "dispatch --ready"

// Next returns the wavedeck arguments that move a worker on from where it stands. Words in capitals are for the
// caller to fill in.
func Next(w *ledger.Worker, get Lookup) string {
	subject := get(w.Spec.Subject)
	switch state := w.State(); {
	case Ready(w, get), reviews.NeedsRerun(w, subject), reviews.RequestsChanges(w, subject):
		return ready
	case state == ledger.Waiting:
		if before := get(WaitsFor(w, get)[0]); before != nil {
			return Next(before, get)
		}
		return "ls"
	case subject != nil && !w.Closed() && (state == ledger.Done || reviews.IsForOldRound(w, subject)):
		return Next(subject, get)
	case w.Spec.Review && reviews.CanStart(w):
		return nextForReview(w, get)
	case state == ledger.Done && w.Verdict() == nil:
		return "verify " + w.Name
	case state == ledger.Done && (w.Verdict().Problem().Name != "check" || len(w.Spec.Check) > 0):
		return "verify " + w.Name + " --again"
	case state == ledger.Done:
		return "verify " + w.Name + " --check COMMAND"
	case state == ledger.Verified, state == ledger.Accepted && ProducesCommit(w) && w.Spec.BaseBranch != "":
		return finishCommand(w)
	case w.Closed():
		return "prune"
	case state == ledger.Rejected && w.MayRework() && !conflicts(w.Verdict()):
		return "gate " + w.Name + " --rework"
	case state == ledger.Silent && len(w.Rounds) == 1 && w.Delivery() == ledger.Unconfirmed:
		return "resume " + w.Name + " --fresh" // it may never have had its brief
	case state == ledger.Blocked:
		return "resume " + w.Name + " ANSWER"
	case state == ledger.Rejected, state == ledger.Failed, state == ledger.Partial, state == ledger.Silent:
		return "resume " + w.Name + " TEXT"
	case state == ledger.Gone, state == ledger.Stalled && w.Launch.Activity == ledger.InError:
		return "resume " + w.Name
	case state == ledger.Stalled, w.Live && w.Launch != nil && w.Launch.Draft && state == ledger.Working:
		return "attach " + w.Name
	case state == ledger.Unknown:
		return "show " + w.Name
	case state == ledger.Checking:
		return "gate " + w.Name + " --verify"
	}
	return "gate " + w.Name
}

// nextForReview is Next for checked work that needs a review. It never asks about a review whose own next step is its
// subject's.
func nextForReview(w *ledger.Worker, get Lookup) string {
	switch review := reviews.For(w); {
	case review == nil:
		return "dispatch --pane " + w.Name + " --review BRIEF"
	case reviews.Approves(review, w, w.Verdict().Tree):
		return finishCommand(w)
	case Ready(review, get), reviews.NeedsRerun(review, w), reviews.RequestsChanges(review, w):
		return ready
	case review.State() == ledger.Failed:
		return "resume " + w.Name + " TEXT"
	case review.Closed() || review.State() == ledger.Done:
		return "resume " + review.Name
	default:
		return "gate " + review.Name
	}
}

func finishCommand(w *ledger.Worker) string {
	verb := "accept "
	if ProducesCommit(w) && w.Spec.BaseBranch != "" {
		verb = "land "
	}
	if v := w.Verdict(); v != nil && v.Result == ledger.Inconclusive && !w.Accepted() {
		return verb + w.Name + " --unchecked"
	}
	words := []string{w.Name}
	if v := w.Verdict(); v != nil && verb == "land " && len(w.Spec.Check) > 0 {
		for _, check := range v.Check {
			words = append(words, "--check", check)
		}
	}
	return verb + shellquote.Join(words...)
}
