package worktree

import (
	"strings"
	"testing"
)

func TestUndoneSince(t *testing.T) {
	t.Parallel()
	file := func(edits ...string) string {
		return strings.NewReplacer(edits...).Replace("top\na\nb\nfight\nc\nd\nlimit = 5\ne\nf\nobsolete()\ng\nh\nend\n")
	}
	const call = "audit(user)\n"
	base := file("top\n", "top\nimport os\n", "fight", "theirs", "= 5", "= 10", "obsolete()\n", "", "end\n", call+"end\n")
	resolved := func(edits ...string) string {
		return strings.NewReplacer(edits...).Replace(strings.Replace(base, "theirs", "both", 1))
	}
	repo, user, tree := fork(t, "f", file())
	from := user.Head()
	onto := user.Commit("Theirs", "f", base)
	tree.Write("f", file("fight", "mine"))
	must(repo.MergeInto(t.Context(), tree.Dir, must(repo.Snapshot(t.Context(), tree.Dir, "s")), from, onto))

	for name, c := range map[string]struct{ f, other, want string }{
		"both sides":        {resolved(), "", ""},
		"its own side":      {resolved("both", "mine"), "", ""},
		"an adapted line":   {resolved(call, "audit(account)\n"), "", ""},
		"an indented line":  {resolved(call, "\t"+call), "", ""},
		"a moved line":      {resolved(call, ""), call, ""},
		"an unused import":  {resolved("import os\n", ""), "", ""},
		"the old copy":      {file("fight", "both"), "", "f"},
		"a dropped line":    {resolved(call, ""), "", "f"},
		"an old value":      {resolved("= 10", "= 5"), "", "f"},
		"a line comes back": {resolved("g\n", "obsolete()\ng\n"), "", "f"},
	} {
		now := must(repo.WithFiles(t.Context(), onto, map[string][]byte{"f": []byte(c.f), "other": []byte(c.other)}))
		got := must(repo.UndoneSince(t.Context(), tree.Head(), now, must(repo.Diff(t.Context(), onto, now))))
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: %q", name, got)
		}
	}

	reverted := user.Commit("Go back to the old limit", "f", strings.Replace(base, "= 10", "= 5", 1))
	now := must(repo.WithFiles(t.Context(), reverted, map[string][]byte{"f": []byte(resolved("= 10", "= 5")), "other": []byte("limit = 5\n")}))
	if got := must(repo.UndoneSince(t.Context(), tree.Head(), now, must(repo.Diff(t.Context(), reverted, now)))); got != nil {
		t.Errorf("the base's own revert is put down to the work, in %q", got)
	}
}
