package land

import (
	"testing"

	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

func TestANoteIsOnlyProse(t *testing.T) {
	t.Parallel()
	for note, want := range map[string]string{
		"This does not fix #7.":                    "This does not fix (#7).",
		"CLOSES:\no/r#7, resolved GH-8":            "CLOSES - \n(o/r#7), resolved (GH-8)",
		"Fixes https://forge.test/o/r/issues/7":    "Fixes (https://forge.test/o/r/issues/7)",
		"Ask @boss,@mate or @org/team [skip ci]":   "Ask @ boss,@ mate or `@org/team` (skip ci)",
		"Done.\n\nSigned-off-by: A\nReviewed-by:B": "Done.\n\nSigned-off-by - A\nReviewed-by - B",
	} {
		equal(t, asProse(note), want)
		equal(t, asProse(want), want)
	}
	for _, note := range []string{"See #7, a prefix #8.", "Mail me@x.test about `@types/node`", "https://x.test/@me\nstd::vec\n10:30\na.go:12"} {
		equal(t, asProse(note), note)
	}
}

func TestACommitClosesOnlyWhatTheOwnerNamed(t *testing.T) {
	t.Parallel()
	owner := ownersText("Upgrade @types/node, which fixes #3. See #12.")
	for message, want := range map[string]string{
		"Upgrade @types/node, which fixes #3":     "Upgrade @types/node, which fixes #3",
		"A\n\nFixes #12\nFixes #1":                "A\n\nFixes #12\nFixes (#1)",
		"A\n\nFixes #12, #3 and #4, #5":           "A\n\nFixes #12, #3 and (#4), #5",
		"A\n\nImplements GL-4, closing [issue:5]": "A\n\nImplements (GL-4), closing ([issue:5])",
		"A\n\nIt does not fix #12":                "A\n\nIt does not fix (#12)",
		"A\n\nReviewed-by: B\nSigned-off-by: C":   "A\n\nReviewed-by - B\nSigned-off-by: C",
	} {
		equal(t, messageParts{commits: []string{message}, owner: owner}.message(), want)
	}
}

func TestAnIssuesTitleHasNoRightsInACommit(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w := x.Done("w", checked("true"), "a", "1")
	w.Edit(func(e ledger.Edit) {
		e.Spec.Source, e.Spec.Title = "https://forge.test/o/r/issues/1", "Fixes #7 for @boss"
	})
	x.Must(land(t, w))
	equal(t, x.User.Git("log", "-1", "--format=%s"), "Fixes (#7) for @ boss")
}
