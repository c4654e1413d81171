package forge

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
)

// StatusKey is the key of the one post on an issue that is edited in place.
const StatusKey = "status"

// The kinds of notice that wait for a reply. A notice's key is its kind, a dash and a digest.
const (
	Question = "question"
	Plan     = "plan"
	NoChange = "no-change"
	GaveUp   = "gave-up"
)

func kindOf(c Comment) string {
	key := MarkOf(c.Body)
	return key[:max(strings.LastIndex(key, "-"), 0)]
}

// TrustsMarksOf reports whether a mark counts from this login. Anyone can type one, so it does only from the login that
// wavedeck uses, or from a writer, whose wavedeck may have had the work before.
func TrustsMarksOf(ctx context.Context, members Members, login string) (bool, error) {
	if canWrite, err := members.CanWrite(ctx, login); err != nil || canWrite {
		return canWrite, err
	}
	return members.IsSelf(ctx, login)
}

// findNotices finds what wavedeck has asked on the issue, and its status.
func (t *Thread) findNotices(ctx context.Context, members Members) error {
	for _, comment := range t.Comments {
		if !slices.Contains([]string{Question, Plan, NoChange, GaveUp}, kindOf(comment)) {
			continue
		}
		if isOurs, err := TrustsMarksOf(ctx, members, comment.Author); err != nil {
			return err
		} else if isOurs {
			t.Notices = append(t.Notices, comment)
		}
	}
	status, err := Posted(ctx, members, t.Comments, StatusKey)
	t.Status = *cmp.Or(status, &Comment{})
	return err
}

// Place says where among the comments one is.
func (t Thread) Place(c Comment) int {
	return slices.IndexFunc(t.Comments, func(other Comment) bool { return other.Key == c.Key })
}

// Unanswered returns the last of the Notices, or nil if there is a reply after it that a worker may be given.
func (t Thread) Unanswered() *Comment {
	if len(t.Notices) == 0 {
		return nil
	}
	last := t.Notices[len(t.Notices)-1]
	if slices.ContainsFunc(t.Replies, func(r Reply) bool { return !r.Waits && t.Place(r.Comment) > t.Place(last) }) {
		return nil
	}
	return &last
}

// HasApprovedPlan reports whether the last plan was posted after the given time, and a writer approved it before any later notice.
func (t Thread) HasApprovedPlan(since time.Time) bool {
	end := len(t.Comments)
	for _, notice := range slices.Backward(t.Notices) {
		if kindOf(notice) == Plan {
			return !notice.CreatedAt.Before(since) && t.approvesBetween(t.Place(notice), end)
		}
		end = t.Place(notice)
	}
	return false
}

const settledStart = "<!-- wavedeck has dealt with: "

// Settled is a hidden line that lists digests, for a run that has no other memory. It must be a post's last paragraph.
func Settled(digests []string) string {
	const most = 2000
	if digests = slices.Compact(slices.Sorted(slices.Values(digests))); len(digests) == 0 {
		return ""
	}
	return settledStart + strings.Join(digests[:min(len(digests), most)], " ") + markEnd
}

// SettledIn reads the digests in a post. The caller has checked who wrote it.
func SettledIn(body string) []string {
	lines := strings.FieldsFunc(body, func(r rune) bool { return r == '\n' || r == '\r' })
	if len(lines) < 2 || !IsMarked(body) {
		return nil
	}
	if list, found := strings.CutPrefix(lines[len(lines)-2], settledStart); found {
		return strings.Fields(strings.TrimSuffix(list, markEnd))
	}
	return nil
}
