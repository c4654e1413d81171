// Package reviews says how a paired review stands to its subject. Accepting, the gate and run all ask here, so they
// cannot disagree. A nil subject, as for a worker that is no review, makes every answer false.
package reviews

import (
	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// For reads a worker's paired review, or returns nil.
func For(subject *ledger.Worker) *ledger.Worker {
	if !subject.Spec.Review {
		return nil
	}
	review, err := subject.Ledger.Find(briefs.ReviewName(subject.Name))
	if err != nil || review.Spec.Subject != subject.Number || review.Pruned() {
		return nil
	}
	return review
}

// CanStart reports whether the subject has work to look at: a done with a verdict that it could be accepted on.
func CanStart(subject *ledger.Worker) bool {
	if subject == nil {
		return false
	}
	state, v := subject.State(), subject.Verdict()
	return state == ledger.Verified || state == ledger.Done && v != nil && v.Merged != ""
}

// Approves reports whether the review has said done to the subject's work, whose tree is given.
func Approves(review, subject *ledger.Worker, tree string) bool {
	final := review.Final()
	if review.Reviewing == nil || review.Reviewing.Tree != tree || final == nil || final.Status != ledger.StatusDone {
		return false
	}
	// Findings are in no tree, so each round's are new.
	return !subject.Spec.Kind.ReadOnly() || review.SubjectRound == subject.RoundNumber()
}

// IsForOldRound reports whether the review has answered on a round that its subject has since left.
func IsForOldRound(review, subject *ledger.Worker) bool {
	return subject != nil && review.Final() != nil && subject.RoundNumber() > review.SubjectRound
}

// NeedsRerun reports whether the review must look again. A subject that was sent back and changed nothing is looked at
// again too: it may have had its reasons.
func NeedsRerun(review, subject *ledger.Worker) bool {
	if !CanStart(subject) || review.Reviewing == nil || review.Final() == nil || review.Pruned() {
		return false
	}
	tree := subject.Verdict().Tree
	return !Approves(review, subject, tree) && (tree != review.Reviewing.Tree || IsForOldRound(review, subject))
}

// RequestsChanges reports whether the review has said no to the subject as that stands, and the subject can be sent back.
func RequestsChanges(review, subject *ledger.Worker) bool {
	return subject != nil && review.State() == ledger.Failed && !IsForOldRound(review, subject) && !NeedsRerun(review, subject) && subject.MayRework()
}
