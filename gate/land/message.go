package land

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/gate/changes"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/worktree"
)

// lineWidth is the usual limit of a line in a commit message.
const lineWidth = 72

// commitMessage returns the whole message for the commit of the tree that v checked. Parent is the commit that it will
// follow. An edited message is stored in o, so that a landing which starts over does not ask again.
func commitMessage(
	ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *ledger.Verdict, parent string, o *Options,
) (message string, err error) {
	message = o.Message
	if message == "" {
		if message, err = defaultMessage(ctx, repo, w, v, parent); err != nil {
			return "", err
		}
	}
	if o.Edit != nil {
		if message, err = o.Edit(message); err != nil {
			return "", err
		}
		o.Message, o.Edit = message, nil
	}
	if message = cleanMessage(message); message == "" {
		return "", apperr.Errorf("the commit message is empty, so %q has not landed", w.Name)
	}
	trailers := []string{changes.WorkerTrailer + w.Name}
	if v.Result != ledger.Pass {
		trailers = append(trailers, "Wavedeck-Unchecked: true")
	}
	return verify.CommitMessage(ctx, w, v, parent, withTrailers(message, trailers))
}

// defaultMessage is the worker's own message if it made one commit. Otherwise it is made from the brief and the report.
func defaultMessage(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *ledger.Verdict, tip string) (string, error) {
	own, err := changes.OwnCommits(ctx, repo, w, v.Commit, tip)
	if err != nil {
		return "", err
	}
	d := draft{name: w.Name, goal: w.Spec.Title}
	for _, commit := range own {
		d.commits = append(d.commits, cleanMessage(commit.Message))
	}
	if final := w.Final(); final != nil && final.Status == ledger.StatusDone {
		d.note = strings.TrimSpace(final.Note)
	}
	landing, err := changes.LastLanding(ctx, repo, w, tip)
	if err != nil {
		return "", err
	}
	if landing != nil && !landing.Empty {
		d.lastGoal = landing.Goal
		d.lastTitle, _ = repo.Subject(ctx, landing.Commit) // git may have collected a commit that the user rewrote
	}
	changed, err := repo.Changes(ctx, v.Onto, v.Merged)
	for _, change := range changed {
		d.paths = append(d.paths, change.Path)
	}
	return d.message(), err
}

// A draft holds what a default message can be made from.
type draft struct {
	name, goal, note string
	commits          []string // the messages of the worker's own commits, oldest first
	paths            []string
	// These are of the worker's last landing, if it has one.
	lastGoal, lastTitle string
}

func (d draft) message() string {
	commits := slices.DeleteFunc(slices.Clone(d.commits), func(message string) bool { return !d.isUsable(subject(message)) })
	if len(commits) == 1 {
		return commits[0]
	}
	title := d.title()
	var body []string
	if strings.HasSuffix(title, "…") {
		body = append(body, wrap(d.goal))
	}
	if d.note != "" {
		body = append(body, wrap(d.note))
	}
	var list []string
	for _, message := range commits {
		list = append(list, "- "+subject(message))
	}
	if len(list) > 0 {
		body = append(body, strings.Join(list, "\n"))
	}
	if len(body) == 0 {
		body = append(body, wrap("Changes "+text.QuoteList(d.paths)+"."))
	}
	return title + "\n\n" + strings.Join(body, "\n\n")
}

func (d draft) title() string {
	goal := cmp.Or(strings.TrimSpace(d.goal), d.name)
	hasLanded := d.lastGoal == d.goal && d.lastGoal != ""
	if hasLanded || clipTitle(goal) == d.lastTitle {
		return clipTitle("Follow up: " + goal)
	}
	return clipTitle(goal)
}

// isUsable reports whether a line can be the title of this landing.
func (d draft) isUsable(title string) bool {
	const placeholder = `(?i)^((fixup|squash|amend)! .*|(wip|tmp|temp|checkpoint|done)?[^\pL\pN]*)$`
	return !regexp.MustCompile(placeholder).MatchString(title) && title != d.lastTitle
}

func subject(message string) string {
	first, _, _ := strings.Cut(message, "\n")
	return first
}

// clipTitle ends a long title at a word.
func clipTitle(title string) string {
	if len([]rune(title)) <= lineWidth {
		return title
	}
	return subject(ansi.Wrap(title, lineWidth-1, "")) + "…"
}

func wrap(paragraph string) string { return ansi.Wordwrap(paragraph, lineWidth, "") }

// cleanMessage escapes control characters, and drops the trailers that only wavedeck may write.
func cleanMessage(message string) string {
	lines := slices.DeleteFunc(strings.Split(text.EscapeLines(message), "\n"), func(line string) bool {
		line = strings.TrimSpace(line)
		return strings.HasPrefix(line, changes.WorkerTrailer) || strings.HasPrefix(line, "Wavedeck-Unchecked: ")
	})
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
