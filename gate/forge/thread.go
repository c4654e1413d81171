package forge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/text"
)

// A Thread is an issue with all that a worker may be told of it.
//
// An outsider is someone who cannot write to the repository. A writer vouches for what an outsider has written so far by
// adding the label, or by replying. Only the label approves the issue itself.
type Thread struct {
	Issue
	Parent   *Issue    // nil unless it has one, and a writer wrote that
	Comments []Comment // all of them
	Replies  []Reply   // those of writers, and of the issue's author
	Notices  []Comment // those in which wavedeck has asked for a reply
	Status   Comment   // wavedeck's post with StatusKey; zero if there is none

	ByOutsider bool
	IsApproved bool // a writer wrote it, or has labelled it as it is now
	TextWaits  bool // no writer has vouched for its title and body as they are now
}

// A Reply is a comment that counts.
type Reply struct {
	Comment
	ByOutsider bool
	Waits      bool // no writer has vouched for it as it is now
}

// Confidential says why an issue that IsConfidential is left alone.
const Confidential = "it is confidential, and its pull request would not be"

// ReadThread reads the rest of an issue. With no label, the caller vouches for all of it.
func ReadThread(ctx context.Context, tracker Tracker, issue Issue, label string) (t Thread, err error) {
	if t.Issue = issue; issue.IsConfidential {
		return t, fmt.Errorf("issue %s is not read, as %s", issue.ID, Confidential)
	}
	byWriter, err := tracker.CanWrite(ctx, issue.Author)
	if err != nil {
		return t, err
	}
	t.ByOutsider, t.IsApproved = !byWriter, byWriter || label == ""
	if t.Parent, err = parentOf(ctx, tracker, issue); err != nil {
		return t, err
	}
	if issue.CommentCount > 0 {
		if t.Comments, err = tracker.IssueComments(ctx, issue.ID); err != nil {
			return t, err
		}
	}
	for _, comment := range t.Comments {
		if IsMarked(comment.Body) {
			continue
		}
		byWriter, err := tracker.CanWrite(ctx, comment.Author)
		if err != nil {
			return t, err
		}
		if byWriter || comment.Author != "" && comment.Author == issue.Author {
			t.Replies = append(t.Replies, Reply{Comment: comment, ByOutsider: !byWriter})
		}
	}
	if err = t.findNotices(ctx, tracker); err == nil && !t.IsApproved {
		err = t.findVouched(ctx, tracker, label)
	}
	return t, err
}

// parentOf leaves out an outsider's, because nobody approves that text.
func parentOf(ctx context.Context, tracker Tracker, issue Issue) (*Issue, error) {
	if issue.ParentID == "" {
		return nil, nil
	}
	parent, err := tracker.Issue(ctx, issue.ParentID)
	if errors.Is(err, ErrNotFound) || parent.IsConfidential {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if byWriter, err := tracker.CanWrite(ctx, parent.Author); err != nil || !byWriter {
		return nil, err
	}
	return &parent, nil
}

// findVouched works out what a writer has vouched for. A forge's times may be whole seconds, so a tie does not count.
func (t *Thread) findVouched(ctx context.Context, tracker Tracker, label string) error {
	events, err := tracker.IssueEvents(ctx, t.ID)
	if err != nil {
		return err
	}
	var labelledAt, editedAt time.Time
	isTextKnown := true
	for _, event := range events {
		byWriter, err := tracker.CanWrite(ctx, event.By)
		switch {
		case err != nil:
			return err
		case event.Reopens:
		case event.Label == "":
			const clockError = 2 * time.Second // between two of the forge's own times
			isTextKnown = isTextKnown && !event.At.IsZero() && !event.At.After(t.UpdatedAt.Add(clockError))
			if !byWriter && event.At.After(editedAt) {
				editedAt = event.At
			}
		case !event.Adds(label):
		case byWriter:
			labelledAt = event.At
		default:
			labelledAt = time.Time{}
		}
	}
	t.IsApproved = isTextKnown && editedAt.Before(labelledAt)
	vouchedAt, isRepliedTo := labelledAt, false
	for i, reply := range slices.Backward(t.Replies) {
		if reply.ByOutsider {
			isUnedited := reply.UpdatedAt.Equal(reply.CreatedAt)
			t.Replies[i].Waits = !reply.UpdatedAt.Before(vouchedAt) && (!isRepliedTo || !isUnedited)
		} else if isRepliedTo = true; reply.CreatedAt.After(vouchedAt) {
			vouchedAt = reply.CreatedAt
		}
	}
	t.TextWaits = !isTextKnown || !editedAt.Before(vouchedAt)
	return nil
}

// Approves reports whether the last reply of a writer approves the post with this key. One that came before that post was
// about something else.
func (t Thread) Approves(ctx context.Context, members Members, key string) (bool, error) {
	post, err := Posted(ctx, members, t.Comments, key)
	return post != nil && t.approvesBetween(t.Place(*post), len(t.Comments)), err
}

func (t Thread) approvesBetween(start, end int) bool {
	for _, reply := range slices.Backward(t.Replies) {
		if place := t.Place(reply.Comment); !reply.ByOutsider && place < end {
			return place > start && approval().MatchString(reply.Body)
		}
	}
	return false
}

// approval matches a comment whose first line, after any that it quotes, is only that word.
var approval = text.Pattern("(?i)^(\\s*>.*\n)*\\s*[/`]?approved?`?[.!]*[ \t\r]*(\n|$)")

// An Obstacle is why work on an issue should not begin. The zero value is none.
type Obstacle struct {
	Why  string // a clause, such as "it is an epic"
	Pull *Pull  // the pull request that closes the issue, if that is why
}

// ObstacleTo returns why a person would not start on an issue now. It calls openPulls only if nothing else is in the way.
func ObstacleTo(ctx context.Context, tracker Tracker, issue Issue, openPulls func() ([]Pull, error)) (Obstacle, error) {
	switch {
	case issue.IsConfidential:
		return Obstacle{Why: Confidential}, nil
	case issue.HasChildren || issue.HasLabel("epic") || strings.EqualFold(issue.Type, "epic"):
		return Obstacle{Why: "it is an epic"}, nil
	case issue.OpenBlockers > 0:
		return Obstacle{Why: "it is blocked by " + text.Count(issue.OpenBlockers, "open issue")}, nil
	}
	isOurs := len(issue.Assignees) == 0
	for _, login := range issue.Assignees {
		isSelf, err := tracker.IsSelf(ctx, login)
		if err != nil {
			return Obstacle{}, err
		}
		isOurs = isOurs || isSelf
	}
	if !isOurs {
		return Obstacle{Why: "it is assigned to " + text.QuoteList(issue.Assignees)}, nil
	}
	pulls, err := openPulls()
	for _, pull := range pulls {
		if tracker.IsClosedBy(issue.ID, pull.Body) {
			return Obstacle{fmt.Sprintf("pull request %s is open for it", pull.Ref()), &pull}, nil
		}
	}
	return Obstacle{}, err
}
