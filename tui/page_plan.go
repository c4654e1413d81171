package tui

import tea "charm.land/bubbletea/v2"

// A planPage shows the plan for which a worker waits, and takes the person's answer.
type planPage struct {
	pager
	worker row // as it was when the plan was read
}

func unlessPlan(r row) string {
	if r.Plan() == nil {
		return "has no plan for you to approve"
	}
	return ""
}

func (m *model) openPlan(r row) tea.Cmd {
	return m.loadPage("reading "+r.Name, func() (page, error) {
		plan, err := readPlan(r)
		if err != nil {
			return nil, err
		}
		return &planPage{*plan, r}, nil
	})
}

// readPlan needs a worker that has a plan.
func readPlan(r row) (*pager, error) {
	report := r.Plan()
	body, err := r.ReportText(*report)
	if report.WasDone {
		body = joinNonEmpty("\n\n", "It "+report.Reason()+", so it may have changed files already.", body)
	}
	return newTextPage("The plan of "+r.fullName(), joinNonEmpty("\n\n", report.Note, body)), err
}

func (p *planPage) hints() []hint {
	if p.hasOwnKeys() {
		return p.pager.hints()
	}
	return []hint{{"a", "approve"}, {"c", "comment"}, {"↑↓", "scroll"}, {"/", "search"}, {"esc", "back"}}
}

func (p *planPage) input(m *model, msg tea.Msg) tea.Cmd {
	switch key := keyName(msg); {
	case p.searchField != nil:
	case key == "a":
		m.page = nil
		return m.startAction(p.worker.Ledger, "approving the plan of "+p.worker.Name, func(call Repository) (string, error) {
			return "approved the plan of " + p.worker.Name, call.ApprovePlan(m.backend.ctx, p.worker.Worker)
		})
	case key == "c" || key == "r":
		m.page = nil // The reply shows the plan too, and this one is out of date once it is sent.
		return m.openReply(p.worker)
	}
	return p.pager.input(m, msg)
}
