package worker

import "slices"

// A Pair is work and its paired review, which are judged together. Accepting, the gate and run all ask it, so they cannot
// disagree. Either worker may be nil.
type Pair struct{ Work, Review *Facts }

// ReviewName is the name of a worker's paired review.
func ReviewName(work string) string { return work + "-review" }

// CanStart reports whether there is work to review. The verdict must be a pass, or an inconclusive one that
// --unchecked could override.
func (p Pair) CanStart() bool {
	if p.Work == nil {
		return false
	}
	state, verdict := p.Work.State(), p.Work.Verdict()
	canOverride := state == Done && verdict != nil && verdict.Merged != ""
	return state == Verified || canOverride
}

// reviewFinal returns the review's final report, or nil if there is none or a worker is missing.
func (p Pair) reviewFinal() *Report {
	if p.Work == nil || p.Review == nil {
		return nil
	}
	return p.Review.Final()
}

// Approves reports whether the review has reported done on the given tree of the work.
func (p Pair) Approves(tree string) bool {
	final := p.reviewFinal()
	if final == nil || final.Status != StatusDone || p.Review.Reviewing == nil || p.Review.Reviewing.Tree != tree {
		return false
	}
	if v := p.Work.Verdict(); v.ChangesJudges() && !p.WasToldOf(v.Judges) {
		return false
	}
	// A reader changes no files, so compare rounds instead of trees.
	return !p.Work.Spec.Kind.ReadOnly() || p.Review.SubjectRound == p.Work.RoundNumber()
}

// IsForOldRound reports whether the review has reported on a round that the work has since left.
func (p Pair) IsForOldRound() bool {
	return p.reviewFinal() != nil && p.Work.RoundNumber() > p.Review.SubjectRound
}

// NeedsRerun reports whether the review must be given the work's latest snapshot. Work that was sent back and did not
// change is reviewed again too, since the worker may have had a reason.
func (p Pair) NeedsRerun() bool {
	if p.reviewFinal() == nil || p.Review.Reviewing == nil || p.Review.Pruned() || !p.CanStart() {
		return false
	}
	tree := p.Work.Verdict().Tree
	isNews := p.Work.Verdict().ChangesJudges() && !p.WasToldOf(p.Work.Verdict().Judges)
	return !p.Approves(tree) && (tree != p.Review.Reviewing.Tree || p.IsForOldRound() || isNews)
}

// RequestsChanges reports whether the review has failed the current work, and that work can be sent back.
func (p Pair) RequestsChanges() bool {
	if p.reviewFinal() == nil || p.Review.State() != Failed {
		return false
	}
	return !p.IsForOldRound() && !p.NeedsRerun() && p.Work.MayRework()
}

// WasToldOf reports whether the review was told that the work passes only with its own versions of these files.
func (p Pair) WasToldOf(judges []string) bool {
	return p.Review != nil && !slices.ContainsFunc(judges, func(file string) bool { return !slices.Contains(p.Review.ToldOfJudges, file) })
}
