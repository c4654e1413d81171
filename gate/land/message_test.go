package land

import (
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestTheDefaultMessage(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("Seven w ", 10) + "end"
	for name, c := range map[string]struct {
		parts messageParts
		want  string
	}{
		"one commit":          {messageParts{title: "Goal", commits: []string{"Own\n\nWhy."}}, "Own\n\nWhy."},
		"one commit and wip":  {messageParts{title: "Goal", commits: []string{"WIP", "Own", "fixup! Own"}}, "Own"},
		"a commit in Chinese": {messageParts{title: "Goal", commits: []string{"修复"}}, "修复"},
		"two commits":         {messageParts{title: "Goal", note: "Did it", commits: []string{"A\n\nx", "B"}}, "Goal\n\nDid it\n\n- A\n- B"},
		"two commits with trailers": {
			messageParts{title: "Goal", commits: []string{"A\n\nFixes #12\n\nSigned-off-by: X", "B\n\nSigned-off-by: X"}, owner: "#12"},
			"Goal\n\n- A\n- B\n\nFixes #12\n\nSigned-off-by: X",
		},
		"no commit, no note": {messageParts{title: "Goal", paths: []string{"a"}}, "Goal\n\nChanges \"a\"."},
		"a long goal": {
			messageParts{title: long, goal: long + "\n\nMore.", note: "Did it"},
			strings.TrimSpace(strings.Repeat("Seven w ", 9)) + "…\n\n" + strings.TrimSpace(strings.Repeat("Seven w ", 9)) + "\nSeven w end\n\nDid it",
		},
		"a second landing": {
			messageParts{title: "Goal", lastBriefTitle: "Goal", lastTitle: "Own", note: "Fix a typo"},
			"Follow up: Goal\n\nFix a typo",
		},
		"a second landing of an amended commit": {
			messageParts{title: "Goal", lastBriefTitle: "Goal", lastTitle: "Own", commits: []string{"Own"}, paths: []string{"a"}},
			"Follow up: Goal\n\nChanges \"a\".",
		},
		"a second landing on a further brief": {
			messageParts{title: "Next", lastBriefTitle: "Goal", lastTitle: "Goal", note: "Did it"}, "Next\n\nDid it",
		},
	} {
		t.Run(name, func(t *testing.T) { equal(t, c.parts.message(), c.want) })
	}
}

func TestALandingKeepsTheWorkersOwnMessageAndTrailers(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w := x.Done("w", checked("true"))
	w.Edit(func(e ledger.Edit) { e.Spec.Source = "https://forge.test/o/r/issues/3" })
	w.Tree.Commit("Cache totals\n\nThey were \x1b[31mslow.\n\nFixes: #3\nWavedeck-Worker: other", "a", "1")
	x.User.Commit("Newer", "b", "1")
	w.Tree.Git("merge", "-q", "--no-edit", "main")
	x.Must(land(t, w))
	equal(t, x.User.Git("log", "-1", "--format=%s"), "Cache totals")
	equal(t, x.User.Git("log", "-1", "--format=%(trailers)"), "Fixes: #3\nWavedeck-Worker: w\nWavedeck-Check: true")
	equal(t, strings.Contains(x.User.Git("log", "-1"), "\x1b"), false)

	w.NextRound()
	w.Tree.Write("a", "2")
	w.Report(worker.StatusDone, "")
	x.Must(land(t, w))
	equal(t, x.User.Git("log", "-1", "--format=%s"), "Follow up: Do w")
}

func TestAnEmptyEditedMessageLandsNothing(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w, tip := x.Done("w", checked("true"), "a", "1"), x.User.Head()
	_, err := Land(t.Context(), w.WorkerDir, Options{Edit: func(string) (string, error) { return " \n", nil }})
	equal(t, err != nil && strings.Contains(err.Error(), "empty"), true)
	equal(t, x.User.Head(), tip)
}
