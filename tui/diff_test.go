package tui

import (
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/worktree"
)

func diffOf(changes ...worktree.Change) (diff loadedDiff) {
	for _, change := range changes {
		diff.files = append(diff.files, parsePatch(change))
	}
	return diff
}

var logo = worktree.Change{Path: "cart/logo.png", Status: "added", Binary: true}

func priceChange(patch string) worktree.Change {
	return worktree.Change{Path: "cart/price.go", Status: "modified", Added: 2, Removed: 1, Patch: patch}
}

func showSampleDiff(m *model) {
	m.workers.selectWorker(inShop(1))
	cart, _ := m.workers.current()
	m.showDiff(cart, diffOf(priceChange(samplePatch), logo))
}

// inSampleDiff types keys into the sample diff. It draws a frame before each, as the program does.
func inSampleDiff(keys string) (*model, *diffPage) {
	m := newTestModel(sampleWave())
	showSampleDiff(m)
	for _, key := range keys {
		frameAt(m, 80, 24)
		press(m, string(key))
	}
	return m, m.diffs[inShop(1)]
}

func TestACommentNamesItsLinesInTheWorktree(t *testing.T) {
	for keys, want := range map[string]string{
		"j":      "cart/price.go:10",
		"jj":     "cart/price.go:11", // a removed line
		"jjj":    "cart/price.go:11",
		"jjvjjj": "cart/price.go:11-13",
		"Gvkk":   "cart/price.go:11-13",
		"l":      "cart/logo.png",
	} {
		_, d := inSampleDiff(keys + "cWhy?\r")
		if got := d.comments[0].location(); got != want {
			t.Errorf("after %q it is on %s, not %s", keys, got, want)
		}
	}
}

func TestCommentsMakeOneMessageThatQuotesTheirLines(t *testing.T) {
	_, d := inSampleDiff("jcStart at 1.\rjjvjcRound it.\r")
	want := "\ncart/price.go:10\n>      sum := 0\nStart at 1.\n" +
		"\ncart/price.go:11-12\n> +    return sum - c.Discount() + tax\n>  }\nRound it.\n"
	if got := commentsMessage(d.comments); !strings.HasSuffix(got, want) {
		t.Errorf("got:\n%s", got)
	}
}

func TestACommentCanBeChanged(t *testing.T) {
	_, d := inSampleDiff("jcWhy\x1bc not?\r")
	if len(d.comments) != 1 || d.comments[0].text != "Why not?" {
		t.Errorf("got:\n%s", commentsMessage(d.comments))
	}
}

func TestAnEmptyCommentIsRemoved(t *testing.T) {
	if _, d := inSampleDiff("jc \r"); len(d.comments) > 0 {
		t.Errorf("got:\n%s", commentsMessage(d.comments))
	}
}

func TestTheDiffOpensAgainWhereItWasThoughLinesHaveMoved(t *testing.T) {
	m, d := inSampleDiff("jjjcWhy?\r\x1b")
	moved := strings.Replace(samplePatch, " \tsum", "+// one\n+// two\n \tsum", 1)
	m.showDiff(d.worker, diffOf(logo, priceChange(moved)))
	lines := strings.Split(ansi.Strip(frameAt(m, 80, 24)), "\n")
	i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "▸") })
	if i < 0 || !strings.Contains(lines[i], "c.Discount()") || !strings.Contains(lines[i+1], "Why?") {
		t.Errorf("got:\n%s", strings.Join(lines, "\n"))
	}
}

func TestLeavingAReplyGoesBackToTheDiff(t *testing.T) {
	if m, d := inSampleDiff("r\x1b"); m.page != d {
		t.Errorf("the page is %T", m.page)
	}
}

func TestChangedWords(t *testing.T) {
	for name, c := range map[string]struct{ hunk, want string }{
		"two words in a line":  {"-call(alpha, middle, beta)\n+call(gamma, middle, delta)", "alpha beta gamma delta"},
		"a line that is split": {"-first(one) second(two)\n+first(one) \n+second(six)", "two six"},
		"unrelated lines":      {"-return nil\n+panic(err)", ""},
		"only an addition":     {" same\n+new", ""},
	} {
		lines := parsePatch(priceChange("@@ -1 +1 @@\n" + c.hunk)).lines
		changed := changedWords(lines)
		var got []string
		for i, line := range lines {
			for _, s := range changed[i] {
				got = append(got, line.text[s.from:s.to])
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: marked %q", name, got)
		}
	}
}

func TestADiffFilterGivesOnlyTextAndStyles(t *testing.T) {
	files := diffOf(logo, priceChange(samplePatch)).files
	const filter = "sed 's/sum/\x1b[35msum\x1b[0K\x1b[0m/'"
	if err := applyDiffFilter(t.Context(), filter, t.TempDir(), files); err != nil {
		t.Fatal(err)
	}
	if got := files[1].lines[1].filtered; got != "     \x1b[35msum"+resetStyle+" := 0"+resetStyle {
		t.Errorf("got %q", got)
	}
}

func TestADiffFilterThatFailsOrDropsLinesIsNotUsed(t *testing.T) {
	for _, filter := range []string{"exit 3", "sed 1d"} {
		files := diffOf(priceChange(samplePatch)).files
		err := applyDiffFilter(t.Context(), filter, t.TempDir(), files)
		if err == nil || files[0].lines[0].filtered != "" {
			t.Errorf("%q was used; the error is %v", filter, err)
		}
	}
}
