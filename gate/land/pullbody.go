package land

import (
	"context"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/secret"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"

	"github.com/wavedeck/wavedeck/gate/forge"
)

// wavedeck rewrites only the part of a pull request's description that is between these marks.
const (
	sectionStart = "<!-- wavedeck -->"
	sectionEnd   = "<!-- /wavedeck -->"
)

// These limits, in characters, keep a description under GitHub's 65,536.
const (
	maxPart     = 10_000
	maxTemplate = 30_000
)

// describeWork returns wavedeck's section of a description. A forge may make a commit's message of it, and a code block
// means nothing there. So other people's words are defused as well.
func describeWork(w *ledger.Worker, v *worker.Verdict, secrets secret.Set, tracker forge.Tracker) string {
	withoutMarks := strings.NewReplacer(sectionStart, "", sectionEnd, "").Replace
	mask := func(s string) string { return string(secrets.Mask(withoutMarks(s))) }
	quote := func(s string) string { return codeBlock(ownersText("").defuse(mask(s))) }
	parts := []string{text.Clip(text.EscapeLines(mask(w.Goal())), maxPart)}
	if w.Spec.Parent != nil || w.Spec.IssueURL != "" {
		parts = []string{quote(w.Goal())}
	}
	if id, err := tracker.IssueID(w.Spec.Source); w.Spec.IsFromIssue() && err == nil {
		parts = []string{quote(string(secrets.MaskClipped(w.Spec.Title, w.Goal()))), tracker.Closes(id)}
	}
	if final := w.Final(); final != nil && strings.TrimSpace(final.Note) != "" {
		parts = append(parts, "The worker's report:", quote(final.Note))
	}
	switch {
	case v.ChangesJudges():
		parts = slices.Insert(parts, 0, "**This work passes only with its own versions of the files that judge it.** "+
			"Merge it only if they should change. The worker's reason is in its report, below.", quote(v.Problem().Detail))
	case v.Result != worker.Pass:
		parts = append(parts, "**This work was accepted unchecked.** Its verdict was inconclusive.")
	case len(w.ChecksRun(v)) > 0:
		parts = append(parts, "wavedeck ran these checks on the tree that it pushed, and they passed:",
			codeBlock(mask(strings.Join(w.ChecksRun(v), "\n"))))
	}
	if replaced := w.ReplacedChecks(v); len(replaced) > 0 {
		parts = append(parts, "A person left out these checks of its brief:", codeBlock(mask(strings.Join(replaced, "\n"))))
	}
	if v.Flaky {
		parts = append(parts, "A check is flaky: it has also failed on this very work.")
	}
	return sectionStart + "\n" + withoutMarks(strings.Join(parts, "\n\n")) + "\n" + sectionEnd
}

// IsFor reports whether wavedeck opened a pull request for the issue that the given line closes.
func IsFor(pull forge.Pull, closes string) bool {
	_, section, _ := strings.Cut(strings.ReplaceAll(pull.Body, "\r", ""), sectionStart)
	return strings.Contains(section, "\n"+closes+"\n")
}

// codeBlock keeps a forge from acting on a mention or a "Fixes #1" in a text.
func codeBlock(s string) string {
	return "    " + strings.ReplaceAll(text.Clip(text.EscapeLines(strings.TrimSpace(s)), maxPart), "\n", "\n    ")
}

// withSection replaces wavedeck's section of a description, or adds it.
func withSection(body, section string) string {
	before, rest, _ := strings.Cut(body, sectionStart)
	if _, after, found := strings.Cut(rest, sectionEnd); found {
		return before + section + after
	}
	return strings.TrimSpace(body + "\n\n" + section)
}

// withTemplate adds the pull request template that a tree has, if any, below the section.
func withTemplate(ctx context.Context, repo *worktree.Repo, tree, section string) (string, error) {
	files, err := repo.Files(ctx, tree)
	if err != nil {
		return "", err
	}
	for _, folder := range []string{".github/", "", "docs/"} {
		for _, file := range files {
			ending, found := strings.CutPrefix(strings.ToLower(file), folder+"pull_request_template")
			if found && (ending == ".md" || ending == ".txt" || ending == "") {
				template, err := repo.Read(ctx, tree, file)
				return section + "\n\n" + text.Clip(strings.TrimPrefix(template, "\ufeff"), maxTemplate), err
			}
		}
	}
	return section, nil
}
