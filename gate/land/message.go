package land

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/secret"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/worktree"
)

// lineWidth is the usual limit of a line in a commit message.
const lineWidth = 72

// maxOpening is how much of a goal goes in the body, when the title is too short to hold its first sentence.
const maxOpening = 1000

// commitMessage returns the whole message for the commit of the tree that v checked. Parent is the commit that it will
// follow. An edited message is stored in o, so that a landing which starts over does not ask again.
func commitMessage(
	ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *worker.Verdict, parent string, o *Options,
) (message string, err error) {
	message = o.Message
	if o.Caller != nil {
		message = withoutEndorsements(ownersTextOf(w).defuse(message)) // a worker chose it
	}
	if message == "" {
		if message, err = workersMessage(ctx, repo, w, v, parent); err != nil {
			return "", err
		}
	}
	if o.Edit != nil {
		if message, err = o.Edit(message); err != nil {
			return "", err
		}
		o.Message, o.Edit = message, nil
	}
	secrets, err := secretsToMask(ctx, repo, w, v, message)
	if err != nil {
		return "", err
	}
	if message = cleanMessage(string(secrets.Mask(message))); message == "" {
		return "", apperr.Errorf("the commit message is empty, so %q has not landed", w.Name)
	}
	if message = withTrailers(message, []string{changes.WorkerTrailer + w.Name}); !o.NoHooks {
		if message, err = hookedMessage(ctx, repo, w, v, parent, message); err != nil {
			return "", err
		}
	}
	if trailers := checkTrailers(w, v, secrets); len(trailers) > 0 {
		message = withTrailers(strings.TrimSpace(message), trailers)
	}
	return message, nil
}

// checkTrailers say which checks ran, and which a person replaced or waived.
func checkTrailers(w *ledger.Worker, v *worker.Verdict, secrets secret.Set) (trailers []string) {
	add := func(key string, checks []string) {
		for _, check := range checks {
			oneLine := text.Escape(strings.Join(strings.Fields(string(secrets.Mask(check))), " "))
			trailers = append(trailers, text.Clip(key+": "+oneLine, lineWidth))
		}
	}
	add("Wavedeck-Check", w.ChecksRun(v))
	add("Wavedeck-Replaced-Check", w.ReplacedChecks(v))
	if v.Result != worker.Pass {
		trailers = append(trailers, "Wavedeck-Unchecked: true")
	}
	return trailers
}

// defaultMessage is the worker's own message if it made one commit. Otherwise it is made from the brief and the report.
func defaultMessage(
	ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *worker.Verdict, parent string,
) (string, error) {
	own, err := changes.OwnCommits(ctx, repo, w, v.Commit, parent)
	if err != nil {
		return "", err
	}
	d := messageParts{title: w.Spec.Title, goal: w.Goal(), isUntitled: w.Spec.Interactive && w.Spec.Title == w.Name}
	if issueOf(w) != "" {
		d.goal = "" // it opens with instructions to the worker
	}
	landing, err := changes.LastLanding(ctx, repo, w, parent)
	if err != nil {
		return "", err
	}
	if landing != nil && !landing.Empty {
		d.lastBriefTitle = landing.Goal
		d.lastTitle, _ = repo.Subject(ctx, landing.Commit) // the commit may be gone, if the user rewrote it
	}
	changed, err := repo.Changes(ctx, v.Onto, v.Merged)
	if err != nil {
		return "", err
	}
	if len(own) > 0 {
		if d.commitsAreReplies, err = isAfterFirstDone(ctx, repo, w, own[0]); err != nil {
			return "", err
		}
	}
	return d.withWork(w, own, changed).messageFor(ctx, repo, w, v)
}

// isAfterFirstDone reports whether a commit was made in answer to comments on work that had been reported done.
func isAfterFirstDone(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, commit worktree.LoggedCommit) (bool, error) {
	reports := unpublishedReports(w)
	if len(reports) < 2 || commit.Authored.Before(reports[0].At.Truncate(time.Second)) {
		return false, nil
	}
	// Git keeps only whole seconds, so a snapshot of that report knows better.
	for _, round := range w.Rounds {
		if v := round.Verdict; v != nil && v.Report == reports[0].ID && v.Commit != "" {
			wasThere, err := repo.Contains(ctx, v.Commit, commit.ID)
			return !wasThere, err
		}
	}
	return true, nil
}

// withWork adds the worker's note, its own commits and the files that it changed.
func (d messageParts) withWork(w *ledger.Worker, own []worktree.LoggedCommit, changed []worktree.Change) messageParts {
	var notes []string
	for _, report := range unpublishedReports(w) {
		note := strings.TrimSpace(report.Note)
		if note != "" {
			notes = append(slices.DeleteFunc(notes, func(earlier string) bool { return strings.Contains(note, earlier) }), note)
		}
	}
	d.note = strings.Join(notes, "\n\n")
	for _, commit := range own {
		d.commits = append(d.commits, cleanMessage(commit.Message))
	}
	d.paths = worktree.Paths(changed)
	return d
}

// unpublishedReports returns the report of done from each round since the work last landed or was pushed. A worker is told to
// describe the whole change each time, but may only answer the latest comments.
func unpublishedReports(w *ledger.Worker) (reports []worker.Report) {
	first := 1
	if landing := w.LastLanding(); landing != nil {
		first = landing.Round + 1
	}
	if push := w.Pushed.LastPush(); push != nil {
		first = max(first, push.Round+1)
	}
	for round := min(first, len(w.Rounds)); round > 0 && round <= len(w.Rounds); round++ {
		if finals := w.FinalsOf(round); len(finals) > 0 && finals[len(finals)-1].Status == worker.StatusDone {
			reports = append(reports, finals[len(finals)-1])
		}
	}
	return reports
}

// messageFor is message, with the secrets masked before wrapping or clipping can cut one in two.
func (d messageParts) messageFor(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *worker.Verdict) (string, error) {
	secrets, err := secretsToMask(ctx, repo, w, v)
	d.title = string(secrets.MaskClipped(d.title, w.Goal()))
	d.lastBriefTitle = string(secrets.MaskClipped(d.lastBriefTitle, w.Goal()))
	d.goal, d.note = string(secrets.Mask(d.goal)), string(secrets.Mask(d.note))
	d.owner = ownersTextOf(w)
	if w.Spec.Interactive { // a person steers it, and may have made its commits
		d.owner += ownersText("\n" + strings.Join(d.commits, "\n"))
	}
	return d.message(), err
}

// messageParts are what a default message can be made from.
type messageParts struct {
	title, goal       string // of the brief
	isUntitled        bool   // the worker is a blank session, whose title is only its name
	note              string
	commits           []string // the messages of the worker's own commits, oldest first
	commitsAreReplies bool     // they were made after the first report of done, so they may lack most of the work
	paths             []string
	owner             ownersText
	// If the worker has landed before, these are the title of its brief then, and the title of that commit.
	lastBriefTitle, lastTitle string
}

func (d messageParts) message() string { return withoutEndorsements(d.owner.defuse(d.compose())) }

func (d messageParts) compose() string {
	commits := slices.DeleteFunc(slices.Clone(d.commits), func(message string) bool { return !d.isUsable(firstLine(message)) })
	if len(commits) == 1 && !d.commitsAreReplies {
		return commits[0]
	}
	title := asTitle(d.commitTitle())
	var body []string
	if strings.HasSuffix(title, "…") && !d.isUntitled && d.goal != "" {
		opening, _, _ := strings.Cut(d.goal, "\n\n")
		body = append(body, withoutTrailers(wrap(text.Clip(opening, maxOpening))))
	}
	if d.note != "" {
		body = append(body, asProse(wrap(text.EscapeLines(d.note))))
	}
	var list []string
	for _, message := range commits {
		list = append(list, "- "+firstLine(message))
	}
	if len(list) > 0 {
		body = append(body, strings.Join(list, "\n"))
	}
	if len(body) == 0 {
		body = append(body, asProse(wrap("Changes "+text.QuoteList(d.paths)+".")))
	}
	return strings.Join(slices.Concat([]string{title}, body, closingLines(d.commits)), "\n\n")
}

// closingLines returns what must not be lost when commits are squashed: a paragraph of lines such as "Fixes #12", and
// one of trailers.
func closingLines(messages []string) (paragraphs []string) {
	const (
		closesIssue = `(?im)^(fix(es|ed)?|close[sd]?|resolve[sd]?) \S*#\d+.*$`
		trailer     = `(?m)^([A-Z]\w*(-\w+)+|Fixes|Closes|Refs): .+$`
	)
	for _, pattern := range []string{closesIssue, trailer} {
		var lines []string
		for _, message := range messages {
			_, body, _ := strings.Cut(message, "\n")
			for _, line := range regexp.MustCompile(pattern).FindAllString(body, -1) {
				if !slices.Contains(lines, line) {
					lines = append(lines, line)
				}
			}
		}
		if len(lines) > 0 {
			paragraphs = append(paragraphs, strings.Join(lines, "\n"))
		}
	}
	return paragraphs
}

func (d messageParts) commitTitle() string {
	title := strings.TrimSpace(d.title)
	if d.isUntitled || title == "" {
		title = "Update " + strings.Join(d.paths, ", ")
	}
	isSameBrief := d.lastBriefTitle == title
	if isSameBrief || clipTitle(title) == d.lastTitle {
		return clipTitle("Follow up: " + title)
	}
	return clipTitle(title)
}

// isUsable reports whether a line can be the title of this landing.
func (d messageParts) isUsable(title string) bool {
	const placeholder = `(?i)^((fixup|squash|amend)! .*|(wip|tmp|temp|checkpoint|done)?[^\pL\pN]*)$`
	return !regexp.MustCompile(placeholder).MatchString(title) && title != d.lastTitle
}

func firstLine(message string) string {
	first, _, _ := strings.Cut(message, "\n")
	return first
}

// clipTitle ends a long title at a word.
func clipTitle(title string) string {
	if len([]rune(title)) <= lineWidth {
		return title
	}
	return firstLine(ansi.Wrap(title, lineWidth-1, "")) + "…"
}

func wrap(paragraph string) string { return ansi.Wordwrap(paragraph, lineWidth, "") }

// cleanMessage escapes control characters, and drops the trailers that only wavedeck may write.
func cleanMessage(message string) string {
	ownTrailer := regexp.MustCompile(`(?i)^\s*Wavedeck-[\w-]+:`)
	lines := slices.DeleteFunc(strings.Split(text.EscapeLines(message), "\n"), ownTrailer.MatchString)
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// withTrailers adds trailers to those that end a message, or as a new paragraph. Git reads only the last paragraph.
func withTrailers(message string, trailers []string) string {
	const endsInTrailers = `\n\n([\w-]+: .*(\n[ \t].*)*\n)+$`
	message += "\n"
	if !regexp.MustCompile(endsInTrailers).MatchString(message) {
		message += "\n"
	}
	return message + strings.Join(trailers, "\n") + "\n"
}

// secretsToMask returns the secrets in the given texts, and in the worker's brief, note and checks.
func secretsToMask(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *worker.Verdict, texts ...string) (secret.Set, error) {
	known, err := changes.KnownSecrets(ctx, repo, w)
	if err != nil {
		return nil, err
	}
	texts = append(texts, w.Spec.Title, w.Goal(), strings.Join(w.Spec.Check, "\n"), strings.Join(v.Check, "\n"))
	if final := w.Final(); final != nil {
		texts = append(texts, final.Note)
	}
	for _, report := range unpublishedReports(w) {
		texts = append(texts, report.Note)
	}
	return changes.SecretsIn(ctx, repo, known, v.Onto, strings.Join(texts, "\n"))
}

// followUpMessage is defaultMessage for a branch that has some of the work already.
func followUpMessage(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *worker.Verdict, tip string) (string, error) {
	r := w.Pushed
	changed, err := repo.Changes(ctx, r.Files, v.Tree)
	if err != nil || len(changed) == 0 {
		return fmt.Sprintf("Merge %s into %s", r.BaseBranch, r.Branch), err
	}
	own, err := repo.CommitsBetween(ctx, v.Commit, cmp.Or(r.LastPush(), &worker.Push{Snapshot: worker.Snapshot{Commit: r.Files}}).Snapshot.Commit, r.Head, tip)
	if err != nil {
		return "", err
	}
	d := messageParts{title: w.Spec.Title, lastBriefTitle: w.Spec.Title}
	return d.withWork(w, own, changed).messageFor(ctx, repo, w, v)
}

// DraftMessage is a verify.Drafter. It returns what the commit-msg hook is given if the user gives no message.
func DraftMessage(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *worker.Verdict, parent string) (string, error) {
	passed := *v
	passed.Result = worker.Pass // the trailer for unchecked work is added after the hook
	return commitMessage(ctx, repo, w, &passed, parent, &Options{NoHooks: true})
}

// hookedMessage returns a message as the commit-msg hook leaves it. wavedeck's trailer stays, because a landing is
// found by it.
func hookedMessage(
	ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *worker.Verdict, parent, message string,
) (string, error) {
	if hooks, err := repo.Hooks(ctx, w.Ledger.Checkout); err == nil && !hooks.Has(worktree.CommitMsg) {
		return message, nil
	}
	edited, err := verify.CommitMessage(ctx, w, v, parent, message)
	if err != nil || edited == message {
		return message, err
	}
	secrets, err := secretsToMask(ctx, repo, w, v, edited)
	return withTrailers(cleanMessage(string(secrets.Mask(edited))), []string{changes.WorkerTrailer + w.Name}), err
}

// workersMessage is the message for a landing or a push to which the user gives none.
func workersMessage(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *worker.Verdict, parent string) (string, error) {
	if better, err := betterMessage(ctx, repo, w, v, parent); err != nil {
		return "", err
	} else if better != "" {
		return messageParts{title: w.Spec.Title, commits: []string{better}}.messageFor(ctx, repo, w, v)
	}
	if w.Pushed.HasBranch() && w.CarriedBranch() == nil {
		return followUpMessage(ctx, repo, w, v, parent)
	}
	return defaultMessage(ctx, repo, w, v, parent)
}

// betterMessage returns the worker's answer to the commit-msg hook's last refusal, if any. That is the message of its
// newest commit since, or else the note of its next report.
func betterMessage(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *worker.Verdict, parent string) (string, error) {
	round := w.MessageRefusedIn()
	if round == 0 {
		return "", nil
	}
	own, err := changes.OwnCommits(ctx, repo, w, v.Commit, parent)
	if err != nil {
		return "", err
	}
	if len(own) > 0 {
		newest := own[len(own)-1]
		if isOld, err := repo.Contains(ctx, w.Rounds[round-1].Verdict.Commit, newest.ID); err != nil || !isOld {
			return cleanMessage(newest.Message), err
		}
	}
	for _, report := range slices.Backward(w.FinalsOf(round + 1)) {
		if note := cleanMessage(report.Note); report.Status == worker.StatusDone && note != "" {
			title, body, _ := strings.Cut(note, "\n")
			return strings.TrimSpace(asTitle(title) + "\n\n" + asProse(strings.TrimSpace(body))), nil
		}
	}
	return "", nil
}
