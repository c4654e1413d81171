package tui

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// searchAsks is sampleWave after search has asked a question, some minutes ago.
func searchAsks(minutes int) []row {
	workers := sampleWave()
	reported(workers[1], worker.StatusBlocked, "Which index?", minutes)
	return rowsIn(workers)
}

func TestTheSelectionFollowsItsWorkerWhenRowsMove(t *testing.T) {
	m := newTestModel(sampleWave())
	m.workers.selectWorker(inShop(1))
	m.setRows(searchAsks(0))
	if first := m.workers.shown[0].Name; selectedName(m) != "cart" || first != "search" {
		t.Errorf("%s is selected and %s is first", selectedName(m), first)
	}
}

func TestEachQuestionAlertsOnce(t *testing.T) {
	m := newTestModel(sampleWave())
	if m.setRows(searchAsks(1)) == nil {
		t.Error("no alert for a worker that became blocked")
	}
	if m.setRows(searchAsks(1)) != nil {
		t.Error("a second alert for the same question")
	}
	if m.setRows(searchAsks(0)) == nil {
		t.Error("no alert for a second question")
	}
}

func TestTabVisitsWorkersThatTheFilterHides(t *testing.T) {
	m := newTestModel(sampleWave())
	press(m, "/search\r")
	var visited []string
	for range 4 {
		press(m, "\t")
		visited = append(visited, selectedName(m))
	}
	if want := []string{"invoices", "refunds", "auth", "invoices"}; !slices.Equal(visited, want) {
		t.Errorf("visited %v", visited)
	}
}

func TestTabGoesToAReadyWorkerOnlyIfNoneNeedsYou(t *testing.T) {
	m := newTestModel(sampleWave())
	without := func(names ...string) {
		m.setRows(slices.DeleteFunc(slices.Clone(m.workers.all), func(r row) bool { return slices.Contains(names, r.Name) }))
	}
	tabGoesTo := func(want string) {
		t.Helper()
		if press(m, "\t"); selectedName(m) != want {
			t.Errorf("tab went to %s, not %s", selectedName(m), want)
		}
	}
	without("invoices", "refunds")
	press(m, "/search\r")
	tabGoesTo("auth")
	tabGoesTo("auth")
	without("auth")
	press(m, "/search\r")
	tabGoesTo("cart")
}

func typingToInvoices() *model {
	m := newTestModel(sampleWave())
	frameAt(m, 200, 50)
	press(m, "/stalled\ri")
	return m
}

func TestATileStaysInPlaceWhileItIsTypedInto(t *testing.T) {
	m := typingToInvoices()
	before, _ := m.layout.tileOf(inShop(5))
	next := sampleWave()
	next[4].Launch.Activity = worker.Busy
	m.setRows(rowsIn(next))
	if after, _ := m.computeLayout().tileOf(inShop(5)); after.rect != before.rect || m.typing.paneEnded {
		t.Errorf("an answer moved the tile from %v to %v", before.rect, after.rect)
	}
}

func TestKeysForAPaneThatHasEndedAreDroppedUntilEsc(t *testing.T) {
	m := typingToInvoices()
	next := sampleWave()
	next[4].Live = false
	m.setRows(rowsIn(next))
	press(m, "xy")
	if m.typing == nil || m.question != nil || len(m.jobs) > 0 {
		t.Error("the keys were taken for commands")
	}
	press(m, "\x1b")
	if m.typing != nil {
		t.Error("esc did not leave the pane")
	}
}

func TestAnUnexpectedQuestionIgnoresKeysAtFirst(t *testing.T) {
	m, agreed := newTestModel(sampleWave()), false
	m.interrupt(&question{text: "Go?", done: func(_ *model, _ string, yes bool) tea.Cmd {
		agreed = yes
		return nil
	}})
	press(m, "y")
	if agreed {
		t.Fatal("a key typed before the question could be read answered it")
	}
	m.now = m.now.Add(keyGrace)
	press(m, "y")
	if !agreed {
		t.Error("the answer was ignored")
	}
}

func TestAQuestionThatIsReplacedIsDeclined(t *testing.T) {
	m, declined := newTestModel(sampleWave()), false
	m.interrupt(&question{text: "Go?", done: func(_ *model, _ string, yes bool) tea.Cmd {
		declined = !yes
		return nil
	}})
	m.confirm("Accept it unchecked?", nil) // as the diff does, once it has compared the work again
	if !declined {
		t.Error("the job that asked would wait for ever")
	}
}

// textPages gives the key that opens each page in which a person writes.
var textPages = map[string]string{"form": "n", "reply": "r"}

func TestClosingAPageKeepsItsText(t *testing.T) {
	for name, key := range textPages {
		m := newTestModel(sampleWave())
		press(m, key+"half written\x1b"+key)
		if !strings.Contains(frameAt(m, 80, 24), "half written") {
			t.Errorf("the %s lost its text", name)
		}
	}
}

func TestQuittingWithUnsentTextAsks(t *testing.T) {
	for name, key := range textPages {
		m := newTestModel(sampleWave())
		press(m, key+"half written\x1b")
		m.jobs = nil
		press(m, "q")
		if m.question == nil {
			t.Errorf("no question with text in the %s", name)
		}
	}
}

func TestAClickSelects(t *testing.T) {
	for label, want := range map[string]string{"7 e2e": "e2e", "search · codex": "search"} {
		m := newTestModel(sampleWave())
		for y, line := range strings.Split(ansi.Strip(frameAt(m, 200, 50)), "\n") {
			if before, _, found := strings.Cut(line, label); found {
				m.input(tea.MouseClickMsg{X: ansi.StringWidth(before), Y: y, Button: tea.MouseLeft})
			}
		}
		if selectedName(m) != want {
			t.Errorf("a click on %q selected %s", label, selectedName(m))
		}
	}
}

func TestTheWheelMovesThroughTheList(t *testing.T) {
	m := newTestModel(sampleWave())
	frameAt(m, 200, 50)
	before := m.workers.index
	m.input(tea.MouseWheelMsg{X: 3, Y: 3, Button: tea.MouseWheelDown})
	if m.workers.index != before+1 {
		t.Errorf("the selection went from row %d to row %d", before, m.workers.index)
	}
}

func TestTheMouseCanBeTurnedOff(t *testing.T) {
	m := newTestModel(sampleWave())
	press(m, "m")
	if m.View().MouseMode != tea.MouseModeNone {
		t.Error("m left the mouse on")
	}
}

func TestAnyInputAtAnySizeLeavesAWholeFrame(t *testing.T) {
	t.Parallel()
	viewNames := slices.Sorted(maps.Keys(views))
	rapid.Check(t, func(t *rapid.T) {
		m := newTestModel(append(sampleWave(), damaged(9)))
		frameAt(m, 80, 24)
		views[rapid.SampledFrom(viewNames).Draw(t, "view")](m)
		for range 20 {
			w, h := rapid.IntRange(1, 170).Draw(t, "w"), rapid.IntRange(1, 40).Draw(t, "h")
			frameAt(m, w, h)
			m.input(tea.MouseClickMsg{X: rapid.IntRange(0, w).Draw(t, "x"), Y: rapid.IntRange(0, h).Draw(t, "y")})
			press(m, string(rapid.RuneFrom([]rune("cujkgGzbvyYonNrT[]/?S世\t\r\x1b")).Draw(t, "key")))
			if lines := strings.Split(frameAt(m, w, h), "\n"); len(lines) != h {
				t.Fatalf("%d lines at %dx%d", len(lines), w, h)
			}
		}
	})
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

// searchFinishes is sampleWave after search has reported done.
func searchFinishes() []row {
	workers := sampleWave()
	reported(workers[1], worker.StatusDone, "", 0)
	return rowsIn(workers)
}

func TestAFinishedWorkerAlertsAndIsCountedInTheTitle(t *testing.T) {
	m := newTestModel(sampleWave())
	if m.setRows(searchFinishes()) == nil {
		t.Error("no alert")
	}
	// Three have problems, cart is verified and search is done.
	if title := m.windowTitle(); !strings.HasPrefix(title, "(3 need you, 2 ready)") {
		t.Errorf("the title is %q", title)
	}
}

func TestAWorkerThatThePersonIsLandingDoesNotAlert(t *testing.T) {
	m := newTestModel(sampleWave())
	m.workers.selectWorker(inShop(2))
	press(m, "Ly")
	if m.setRows(searchFinishes()) != nil {
		t.Error("it alerted")
	}
}

func TestAFurtherBriefDoesNotGoToAnotherRepository(t *testing.T) {
	m := newTestModel(sampleWave())
	press(m, "Nmore")
	m.form.lines[repoInput].SetValue("/elsewhere")
	if m.form.send(m); m.form.sending || m.form.focus != repoInput {
		t.Errorf("it is sent, with the problem %q", m.form.problem)
	}
}

func TestTheQuestionSaysThatACarriedBranchIsPushedTo(t *testing.T) {
	w := sampleWave()[0]
	w.Spec.On = &worker.CarriedBranch{Base: w.Spec.Base, Tracking: "origin/release"}
	if question := (landing{row: row{Worker: w}, asPull: true}).question(); !strings.Contains(question, "straight to origin/release") {
		t.Errorf("the question is %q", question)
	}
}
