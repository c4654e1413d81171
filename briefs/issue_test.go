package briefs

import (
	"slices"
	"strings"
	"testing"
)

func TestAnIssuesImagesAreThoseThatItsPageShows(t *testing.T) {
	body := "![a](https://h/1) <img width=\"9\" alt=\"src=x\" src=\"https://h/2?a&amp;b\" />\n\n<!-- ![b](https://h/3) -->\n\n`![c](https://h/4)`"
	if got := IssueText("T", body, true).Images; !slices.Equal(got, []string{"https://h/1", "https://h/2?a&b"}) {
		t.Errorf("the images are %q", got)
	}
}

func TestRefreshingAGoal(t *testing.T) {
	waiting := func(part IssuePart) IssuePart { part.Waits = true; return part }
	old, edited := IssueText("T", "OLD ![](https://h/1)", true), IssueText("T", "NEW", true)
	first, reply := IssueComment("1", "rep", "FIRST", true), IssueComment("2", "mate", "REPLY", false)
	made := Issue{URL: "https://h/7", Parts: []IssuePart{old, first}}
	goal := made.draft().goal
	for _, c := range []struct {
		now  []IssuePart
		want string
	}{
		{[]IssuePart{waiting(old), waiting(first), reply}, "OLD FIRST REPLY"},
		{[]IssuePart{edited, reply}, "NEW REPLY"},
		{[]IssuePart{waiting(edited), first, reply}, "OLD FIRST REPLY"},
		{[]IssuePart{old, waiting(IssueComment("1", "rep", "SECOND", true))}, "OLD"},
	} {
		now := Issue{URL: made.URL, Parts: c.now}
		got, heard, _ := now.Refresh(goal, made.HeardIn(goal))
		has := slices.DeleteFunc([]string{"OLD", "NEW", "FIRST", "SECOND", "REPLY"}, func(word string) bool { return !strings.Contains(got, word) })
		if news, _ := now.News(heard); strings.Join(has, " ") != c.want || len(news) > 0 {
			t.Errorf("want %s and no news, got %v and %v", c.want, has, news)
		}
		for _, render := range []func(string) string{strings.Clone, func(s string) string { return quoted(askedLabel, s) }} {
			brief := "Before\n" + render(goal) + "\nAfter"
			for range 2 { // a kill may come between the brief and the record
				var ok bool
				if brief, ok, _ = WithGoal(brief, goal, got); !ok || brief != "Before\n"+render(got)+"\nAfter" {
					t.Errorf("the brief is\n%s", brief)
				}
			}
		}
	}
	if IssueText("T", "OLD ![](https://h/2)", true).IsHeard(made.HeardIn(goal)) {
		t.Error("another image counts as the same text")
	}
}
