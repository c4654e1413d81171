package land

import (
	"context"
	"regexp"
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
	maxAccount  = 20_000
	maxTemplate = 15_000
	maxTitle    = 200
)

// A description is what wavedeck and the worker say of a pull request.
type description struct {
	title, chosenTitle secret.Masked // the worker's, and the user's if there is one
	section            string
	template           string // the repository's
	fillsTemplate      bool
	isWorkers          bool // the worker wrote a title and a description
	secrets            secret.Set
}

// describeWork takes the title from the commit, if the worker wrote none.
func describeWork(
	ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *worker.Verdict, tracker forge.Tracker, commit, chosenTitle string,
) (d description, err error) {
	own, err := accountOf(w)
	if err != nil {
		return d, err
	}
	subject, err := repo.Subject(ctx, commit)
	if err != nil {
		return d, err
	}
	if d.secrets, err = secretsToMask(ctx, repo, w, v, subject, chosenTitle, own.title, own.note, own.text); err != nil {
		return d, err
	}
	d.title, d.chosenTitle = d.secrets.Mask(subject), d.secrets.Mask(chosenTitle)
	if d.isWorkers = own.title != ""; d.isWorkers {
		title := ownersTextOf(w).defuse(text.Escape(string(d.secrets.Mask(own.title))))
		d.title = secret.Masked(text.Clip(asTitle(title), maxTitle))
	}
	d.section = section(w, v, own, d.secrets, tracker)
	d.template, err = templateIn(ctx, repo, v.Onto)
	d.fillsTemplate = own.text != "" && sharesAHeading(own.text, d.template)
	return d, err
}

// newBody has the repository's template below the section, unless the worker has filled it in.
func (d description) newBody() secret.Masked {
	if d.fillsTemplate || d.template == "" {
		return d.secrets.Mask(d.section)
	}
	return d.secrets.Mask(d.section + "\n\n" + d.template)
}

// changesTo returns the title and the body that a pull request should get. Each is empty if it stays as it is.
func (d description) changesTo(pull forge.Pull, lastOwnTitle string) (title, body secret.Masked) {
	if title = d.chosenTitle; title == "" && pull.Title == lastOwnTitle {
		title = d.title
	}
	if string(title) == pull.Title {
		title = ""
	}
	wanted := withSection(pull.Body, d.section)
	if d.fillsTemplate {
		wanted = strings.TrimSuffix(wanted, "\n\n"+d.template)
	}
	if wanted != pull.Body {
		body = d.secrets.Mask(wanted)
	}
	return title, body
}

// section returns wavedeck's section of a description. A forge may make a commit's message of it, and a code block
// means nothing there. So other people's words are defused as well.
func section(w *ledger.Worker, v *worker.Verdict, own account, secrets secret.Set, tracker forge.Tracker) string {
	withoutMarks := strings.NewReplacer(sectionStart, "", sectionEnd, "").Replace
	mask := func(s string) string { return string(secrets.Mask(withoutMarks(s))) }
	quote := func(s string) string { return codeBlock(ownersText("").defuse(mask(s))) }
	id, err := tracker.IssueID(w.Spec.Source)
	closesIssue := w.Spec.IsFromIssue() && err == nil

	var parts []string
	switch {
	case own.text != "":
		parts = []string{forge.AsMarkdown(withoutEndorsements(ownersTextOf(w).defuse(text.Clip(mask(own.text), maxAccount)))), "---"}
	case closesIssue:
		parts = []string{quote(string(secrets.MaskClipped(w.Spec.Title, w.Goal())))}
	case w.Spec.Parent != nil || w.Spec.IssueURL != "":
		parts = []string{quote(w.Goal())}
	default:
		parts = []string{text.Clip(text.EscapeLines(mask(w.Goal())), maxPart)}
	}
	if closesIssue {
		parts = append(parts, tracker.Closes(id))
	}
	if own.note != "" {
		parts = append(parts, "The worker's report:", forge.AsQuotation(mask(own.note)))
	}
	if final := w.Final(); final != nil && strings.TrimSpace(final.Note) != "" && strings.TrimSpace(final.Note) != own.note {
		parts = append(parts, "After its latest round:", forge.AsQuotation(mask(final.Note)))
	}
	switch {
	case v.ChangesJudges():
		parts = slices.Insert(parts, 0, "**This work passes only with its own versions of the files that judge it.** "+
			"Merge it only if they should change.", quote(v.Problem().Detail))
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

// IsOurs reports whether a wavedeck opened the pull request.
func IsOurs(pull forge.Pull) bool { return strings.Contains(pull.Body, sectionStart) }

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

// templateIn returns the pull request template that a tree has, or "".
func templateIn(ctx context.Context, repo *worktree.Repo, tree string) (string, error) {
	files, err := repo.Files(ctx, tree)
	const name = "pull_request_template"
	for _, start := range []string{".github/" + name, ".gitlab/merge_request_templates/default", name, "docs/" + name} {
		for _, file := range files {
			ending, found := strings.CutPrefix(strings.ToLower(file), start)
			if found && (ending == ".md" || ending == ".txt" || ending == "") {
				template, err := repo.Read(ctx, tree, file)
				return strings.TrimSpace(text.Clip(strings.TrimPrefix(template, "\ufeff"), maxTemplate)), err
			}
		}
	}
	return "", err
}

// sharesAHeading reports whether a text has one of a template's headings, or the template has none.
func sharesAHeading(s, template string) bool {
	headings := regexp.MustCompile(`(?m)^#+ +\S.*\S`).FindAllString(template, -1)
	return len(headings) == 0 || slices.ContainsFunc(headings, func(heading string) bool { return strings.Contains(s, heading) })
}
