package briefs

import "github.com/wavedeck/wavedeck/worktree"

func askForPlan(bin string) string {
	return "Write your whole plan to the file " + worktree.ReportFile + " with your tool for writing files. " +
		"Then run exactly this command, in the folder where you started, and end your turn:\n    " +
		bin + " report --status planned --note 'ONE LINE' --file " + worktree.ReportFile +
		"\nThe answer will be typed to you."
}

// askForReport ends a message that may reach a worker before its plan is approved.
func askForReport(owesPlan bool, bin string) string {
	if owesPlan {
		return "No plan of yours is approved yet, so do not begin the work. " + askForPlan(program(bin))
	}
	return reportAgain(bin)
}

// BeforeApproval is Message for a worker whose plan has not been approved.
func BeforeApproval(body string, change ScopeChange, bin string) (string, error) {
	return message(body, change, askForReport(true, bin))
}

// Approval is Message for a worker whose plan it approves.
func Approval(body string, change ScopeChange, bin string) (string, error) {
	return message(body, change, "Your plan is approved. Carry it out now.\n\n"+reportAgain(bin))
}
