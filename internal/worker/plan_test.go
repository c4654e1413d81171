package worker

import "testing"

func TestWhichReportsWaitForApproval(t *testing.T) {
	brief, send, approval := Message{Kind: MessageBrief}, Message{Kind: MessageSend}, Message{Kind: MessageApproval}
	afterPlainBrief := Message{Kind: MessageBrief, Effects: Effects{TaskBefore: &Task{}}}
	for name, c := range map[string]struct {
		messages []Message
		round    int
		status   Status
		want     State
	}{
		"a plan":                        {[]Message{brief}, 1, StatusPlanned, Blocked},
		"a done with no plan":           {[]Message{brief}, 1, StatusDone, Blocked},
		"a failure":                     {[]Message{brief}, 1, StatusFailed, Failed},
		"a done after a comment":        {[]Message{brief, send}, 2, StatusDone, Blocked},
		"a done after approval":         {[]Message{brief, approval, send}, 3, StatusDone, Done},
		"a done before a later one":     {[]Message{brief, approval}, 1, StatusDone, Blocked},
		"a new plan after approval":     {[]Message{brief, approval}, 2, StatusPlanned, Blocked},
		"a done that a person steered":  {[]Message{brief, {Kind: MessagePerson}}, 2, StatusDone, Done},
		"a done of a further brief":     {[]Message{brief, approval, brief}, 3, StatusDone, Blocked},
		"a done of a brief without one": {[]Message{brief, afterPlainBrief}, 1, StatusDone, Done},
	} {
		record := Record{Spec: Spec{TaskKeys: TaskKeys{PlanFirst: true}}, Queue: c.messages}
		reports := []Report{{ReportFields: ReportFields{Status: c.status}}}
		record.MarkPlans(c.round, reports)
		if got := reports[0].State(); got != c.want || !reports[0].Final() {
			t.Errorf("%s makes it %s", name, got)
		}
	}
}
