// Package reviews answers questions about a paired review and the worker that it reviews. Accepting, the gate and run
// all ask here, so they cannot disagree. For a worker that is not a review, the reviewed worker is nil.
package reviews

import (
	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// For reads a worker's paired review. It returns nil if there is none.
func For(reviewed *ledger.Worker) *ledger.Worker {
	if !reviewed.Spec.Review {
		return nil
	}
	review, err := reviewed.Ledger.Find(briefs.ReviewName(reviewed.Name))
	if err != nil || review.Spec.Subject != reviewed.Number || review.Pruned() {
		return nil
	}
	return review
}

// CanStart reports whether there is work to review. The verdict must be a pass, or an inconclusive one that
// --unchecked could override.
func CanStart(reviewed *ledger.Worker) bool {
	if reviewed == nil {
		return false
	}
	state, verdict := reviewed.State(), reviewed.Verdict()
	canOverride := state == ledger.Done && verdict != nil && verdict.Merged != ""
	return state == ledger.Verified || canOverride
}

// Approves reports whether the review has reported done on the given tree of the reviewed worker.
func Approves(review, reviewed *ledger.Worker, tree string) bool {
	final := review.Final()
	saidDone := final != nil && final.Status == ledger.StatusDone
	sawTree := review.Reviewing != nil && review.Reviewing.Tree == tree
	if !saidDone || !sawTree {
		return false
	}
	// A reader changes no files, so compare rounds instead of trees.
	return !reviewed.Spec.Kind.ReadOnly() || review.SubjectRound == reviewed.RoundNumber()
}

// IsForOldRound reports whether the review has reported on a round that the reviewed worker has since left.
func IsForOldRound(review, reviewed *ledger.Worker) bool {
	return reviewed != nil && review.Final() != nil && reviewed.RoundNumber() > review.SubjectRound
}

// NeedsRerun reports whether the review must be given the reviewed worker's latest snapshot. Work that was sent back
// and did not change is reviewed again too, since the worker may have had a reason.
func NeedsRerun(review, reviewed *ledger.Worker) bool {
	hasReported := review.Reviewing != nil && review.Final() != nil
	if !CanStart(reviewed) || !hasReported || review.Pruned() {
		return false
	}
	tree := reviewed.Verdict().Tree
	if Approves(review, reviewed, tree) {
		return false
	}
	return tree != review.Reviewing.Tree || IsForOldRound(review, reviewed)
}

// RequestsChanges reports whether the review has failed the current work, and that work can be sent back.
func RequestsChanges(review, reviewed *ledger.Worker) bool {
	if reviewed == nil || review.State() != ledger.Failed {
		return false
	}
	isCurrent := !IsForOldRound(review, reviewed) && !NeedsRerun(review, reviewed)
	return isCurrent && reviewed.MayRework()
}
