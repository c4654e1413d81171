package worker

import "slices"

// Plan returns the report that stands if it is a plan that waits for approval, and nil otherwise.
func (w *Facts) Plan() *Report {
	if final := w.Final(); final != nil && final.IsPlan && !w.Closed() {
		return final
	}
	return nil
}

// OwesPlan reports whether the worker must have a plan approved before it does the work of its latest brief.
func (r *Record) OwesPlan() bool {
	plansFirst, mayWork := r.planRule(r.RoundNumber())
	return plansFirst && !mayWork
}

// planRule says whether a round's brief has plan-first, and whether its owner has let the work begin by then. A person
// who types in the pane steers the work themselves.
func (r *Record) planRule(round int) (plansFirst, mayWork bool) {
	plansFirst = r.Spec.PlanFirst
	messages := r.AllMessages()
	for _, later := range slices.Backward(messages[round:]) {
		if before := later.Effects.TaskBefore; before != nil {
			plansFirst = before.PlanFirst
		}
	}
	for _, m := range messages[:round] {
		mayWork = m.Kind != MessageBrief && (mayWork || m.Kind == MessageApproval || m.Kind == MessagePerson)
	}
	return plansFirst && !r.Spec.Interactive, mayWork
}

// MarkPlans marks those of a round's reports that wait for approval. A done before any approval becomes a plan, so that
// a worker which skips that step is not verified and landed unasked.
func (r *Record) MarkPlans(round int, reports []Report) {
	plansFirst, mayWork := r.planRule(round)
	for i, report := range reports {
		if plansFirst && (report.Status == StatusPlanned || (report.Status == StatusDone && !mayWork)) {
			reports[i].Status, reports[i].IsPlan, reports[i].WasDone = StatusPlanned, true, report.Status == StatusDone
		}
	}
}
