package briefs

import (
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

const pastKey, pastLead = "past", "An earlier pull request for this issue, "

// A PastRemark is what a writer said on an earlier pull request, perhaps of one file.
type PastRemark struct{ Author, Path, Body string }

// WithPast returns the issue with a last part, which says how the pull request that was last opened for it ended.
func (i Issue) WithPast(ref string, wasMerged bool, remarks []PastRemark) Issue {
	end := ", was closed without being merged, and another try was asked for."
	if wasMerged {
		end = ", was merged, and the issue has been raised again since."
	}
	said := []string{pastLead + ref + end}
	for _, r := range remarks {
		label := "Comment there by " + text.Quote(r.Author)
		if r.Path != "" {
			label += ", about " + text.Quote(r.Path)
		}
		said = append(said, newIssuePart("", label, "", r.Body, false).Text)
	}
	i.Parts = append(slices.DeleteFunc(slices.Clone(i.Parts), isPast), pastPart(strings.Join(said, "\n\n")))
	return i
}

func isPast(p IssuePart) bool { return p.Key == pastKey }

func pastPart(said string) IssuePart {
	return IssuePart{Key: pastKey, Text: said, digest: worker.GoalKey(said), isBackground: true}
}

// pastIn returns the past that ends a goal, which a new reading of the issue lacks. Its digest tells it from a copy in the issue.
func pastIn(goal string, heard Heard) []IssuePart {
	for at := len(goal); heard[pastKey] != ""; {
		if at = strings.LastIndex(goal[:at], pastLead); at < 0 {
			break
		}
		if part := pastPart(goal[at:]); part.IsHeard(heard) {
			return []IssuePart{part}
		}
	}
	return nil
}
