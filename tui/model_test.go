package tui

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

func rowsIn(workers []*ledger.Worker) []row {
	return arrange(rowsOf(workers, gate.NewLookup(shop, workers)))
}

func TestTheSelectionStaysWhenRowsMove(t *testing.T) {
	m := still(sampleWave())
	m.roster.choose(1)
	next := sampleWave()
	reported(next[1], ledger.StatusBlocked, "Which index?", 0)
	if m.setRows(rowsIn(next)) == nil {
		t.Error("no alert for a worker that became blocked")
	}
	if r, _ := m.roster.current(); r.Name != "cart" || m.roster.shown[0].Name != "search" {
		t.Errorf("%s is selected and %s is first", r.Name, m.roster.shown[0].Name)
	}
	if m.setRows(rowsIn(next)) != nil {
		t.Error("a second alert for the same question")
	}
	reported(next[1], ledger.StatusBlocked, "And which analyser?", -1)
	if m.setRows(rowsIn(next)) == nil {
		t.Error("no alert for a second question")
	}
}

func TestTabVisitsEveryoneWhoNeedsAPersonPastAFilter(t *testing.T) {
	m := still(sampleWave())
	press(m, "/cart\r")
	var visited []string
	for range 4 {
		press(m, "\t")
		r, _ := m.roster.current()
		visited = append(visited, r.Name)
	}
	if want := []string{"invoices", "refunds", "auth", "invoices"}; !slices.Equal(visited, want) {
		t.Errorf("visited %v", visited)
	}
}

func TestTypingNeverTurnsIntoCommands(t *testing.T) {
	m := still(sampleWave())
	frameAt(m, 200, 50)
	press(m, "/stalled\ri")
	before, _ := m.layout.slotOf(5)
	next := sampleWave()
	next[4].Launch.Activity = ledger.Busy
	m.setRows(rowsIn(next))
	if after, _ := m.arrangeScreen().slotOf(5); after.rect != before.rect || m.typing.ended {
		t.Errorf("an answer moved the tile from %v to %v", before.rect, after.rect)
	}
	next[4].Live = false
	m.setRows(rowsIn(next))
	if press(m, "xy"); m.typing == nil || m.question != nil || len(m.jobs) > 0 {
		t.Error("keys for a pane that had ended were taken for commands")
	}
	if press(m, "\x1b"); m.typing != nil {
		t.Error("esc did not leave the ended pane")
	}
}

func TestAQuestionThatArisesIgnoresKeysAtFirst(t *testing.T) {
	m, agreed := still(sampleWave()), false
	m.interject(&question{text: "Go?", done: func(_ *model, _ string, yes bool) tea.Cmd { agreed = yes; return nil }})
	if press(m, "y"); agreed {
		t.Fatal("a key typed before the question could be read answered it")
	}
	m.now = m.now.Add(reaction)
	if press(m, "y"); !agreed {
		t.Error("the answer was ignored")
	}
}

func TestClosingLosesNoTextAndQuittingAsks(t *testing.T) {
	m := still(sampleWave())
	press(m, "nhalf a brief\x1brhalf a reply\x1b")
	m.jobs = nil
	if press(m, "q"); m.question == nil {
		t.Error("quitting with unsent text did not ask")
	}
	if press(m, "nn"); !strings.Contains(frameAt(m, 80, 24), "half a brief") {
		t.Error("the brief was lost")
	}
	if press(m, "\x1br"); !strings.Contains(frameAt(m, 80, 24), "half a reply") {
		t.Error("the reply was lost")
	}
}

func TestABoxNeverCutsSilently(t *testing.T) {
	b := newBox("")
	if err := b.input(tea.PasteMsg{Content: "a\r\nb\rc"}); err != nil || b.text() != "a\nb\nc" {
		t.Errorf("a paste became %q, %v", b.text(), err)
	}
	long := strings.Repeat("\tline\n", boxLines+1)
	if err := b.input(tea.PasteMsg{Content: long}); err == nil || b.text() != "a\nb\nc" {
		t.Errorf("a paste past the limit: %v", err)
	}
	b.load(long)
	if err := b.input(tea.KeyPressMsg{Code: 'x', Text: "x"}); err == nil || b.text() != long {
		t.Errorf("an editor's long text was changed: %v", err)
	}
}

func TestTheMouseSelects(t *testing.T) {
	m := still(sampleWave())
	for y, line := range strings.Split(ansi.Strip(frameAt(m, 200, 50)), "\n") {
		for label, number := range map[string]int{"7 e2e": 7, "search · codex": 2} {
			if before, _, found := strings.Cut(line, label); found {
				m.input(tea.MouseClickMsg{X: ansi.StringWidth(before), Y: y, Button: tea.MouseLeft})
				if m.roster.selected != number {
					t.Errorf("a click on %q selected %d", label, m.roster.selected)
				}
			}
		}
	}
	m.roster.choose(2)
	if m.input(tea.MouseWheelMsg{X: 3, Y: 3, Button: tea.MouseWheelUp}); m.roster.selected != 1 {
		t.Errorf("the wheel selected %d", m.roster.selected)
	}
	if press(m, "m"); m.View().MouseMode != tea.MouseModeNone {
		t.Error("m left the mouse on")
	}
}

func TestAnyInputAtAnySizeLeavesAWholeFrame(t *testing.T) {
	starts := make([]string, 0, len(views))
	for name := range views {
		starts = append(starts, name)
	}
	slices.Sort(starts)
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		m := still(append(sampleWave(), damaged(9)))
		frameAt(m, 80, 24)
		views[rapid.SampledFrom(starts).Draw(t, "view")](m)
		for range 20 {
			w, h := rapid.IntRange(1, 170).Draw(t, "w"), rapid.IntRange(1, 40).Draw(t, "h")
			frameAt(m, w, h)
			m.input(tea.MouseClickMsg{X: rapid.IntRange(0, w).Draw(t, "x"), Y: rapid.IntRange(0, h).Draw(t, "y")})
			press(m, string(rapid.RuneFrom([]rune("jkgGzbvyYonNrT[]/?S世\t\r\x1b")).Draw(t, "key")))
			if lines := strings.Split(frameAt(m, w, h), "\n"); len(lines) != h {
				t.Fatalf("%d lines at %dx%d", len(lines), w, h)
			}
		}
	})
}

func TestHighlightKeepsTheText(t *testing.T) {
	line := "\x1b[31mRed 世界 red\x1b[m, RED"
	got := highlight(line, "red")
	if ansi.Strip(got) != ansi.Strip(line) || strings.Count(got, "\x1b[7m") != 3 {
		t.Errorf("got %q", got)
	}
}

func TestLookingIsPacedByItsCost(t *testing.T) {
	for _, c := range []struct {
		cost, elapsed time.Duration
		sign          sign
		due           bool
	}{
		{10 * time.Millisecond, beat, touched, true},
		{10 * time.Millisecond, 20 * time.Second, nothing, false},
		{300 * time.Millisecond, beat, touched, false},
		{300 * time.Millisecond, 10 * time.Second, touched, true},
		{300 * time.Millisecond, 10 * time.Second, printed, false},
	} {
		if got := (glimpse{noon, c.cost}).due(c.sign, 3, noon.Add(c.elapsed)); got != c.due {
			t.Errorf("%+v: due is %v", c, got)
		}
	}
}

func TestTheManualHasEveryKey(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join("..", "docs", "dashboard.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, group := range keyTable() {
		for _, b := range group.bindings {
			if !strings.Contains(string(manual), fmt.Sprintf("`%s`", b.keys[0])) {
				t.Errorf("the manual lacks %s (%s)", b.keys[0], b.help)
			}
		}
	}
}

func TestDefaultTextOnADarkBackgroundIsLitForALightTerminal(t *testing.T) {
	lines := []string{"a\x1b[48;2;30;30;30mb\x1b[31mc\x1b[39md\x1b[48;5;255me\x1b[m"}
	legible(lines)
	if want := "a\x1b[48;2;30;30;30m\x1b[38;5;254mb\x1b[31mc\x1b[39m\x1b[38;5;254md\x1b[48;5;255m\x1b[39me\x1b[m"; lines[0] != want {
		t.Errorf("got %q", lines[0])
	}
}
