package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// A binding is one key of the overview. The table of bindings gives the keys, the help page, the hints, and the reason
// why a key does not apply.
type binding struct {
	keys []string // the first is the one shown
	help string
	run  func(m *model, selected row) tea.Cmd
	// refuse is set for a key that acts on the selected worker. It returns why the key does not apply, or "".
	refuse func(selected row) string
	// hint is the label on the bottom line. A key without one is only on the help page.
	hint string
	// hintIf, if set, limits the hint to the times when the key is likely to be wanted.
	hintIf func(m *model, selected row) bool
}

type keyGroup struct {
	title    string
	bindings []binding
}

func keyTable() []keyGroup {
	return []keyGroup{
		{"Answer", []binding{
			{keys: keys("tab"), help: "next worker that needs you", run: (*model).selectNextNeedingAttention,
				hint: "next", hintIf: anotherNeedsAttention},
			{keys: keys("A"), help: "read its plan, and approve", run: (*model).openPlan, refuse: unlessPlan, hint: "plan"},
			{keys: keys("enter"), help: "attach: the whole terminal", run: (*model).attach, refuse: unlessLive,
				hint: "attach"},
			{keys: keys("i"), help: "type into the tile", run: (*model).startTyping, refuse: unlessLive,
				hint: "type", hintIf: isUnfinished},
			{keys: keys("r"), help: "reply, or resume", run: (*model).openReply, refuse: unlessStarted, hint: "reply"},
		}},
		{"Run", []binding{
			{keys: keys("n"), help: "new brief", run: (*model).openForm, hint: "new", hintIf: isUnfinished},
			{keys: keys("c"), help: "new agent to talk to", run: (*model).openSession, hint: "chat", hintIf: isUnfinished},
			{keys: keys("N"), help: "further brief for this worker", run: (*model).openFurtherBrief, refuse: unlessStarted},
			{keys: keys("S"), help: "start the ready workers", run: (*model).startReady,
				hint: "start ready", hintIf: func(m *model, _ row) bool { return m.workers.readyToStart > 0 }},
			{keys: keys("x"), help: "stop, after asking", run: (*model).stop, refuse: ifEnded},
			{keys: keys("o"), help: "serve its app: URL and log", run: (*model).openDev, refuse: unlessStarted},
			{keys: keys("!"), help: "shell in the worktree", run: (*model).openShell, refuse: unlessStarted},
			{keys: keys("e"), help: "editor in the worktree", run: (*model).editWorktree, refuse: unlessStarted},
		}},
		{"Check and land", []binding{
			{keys: keys("M"), help: "hand a conflict back", run: (*model).handBackConflict, refuse: unlessStarted,
				hint: "merge", hintIf: hasConflict},
			{keys: keys("v"), help: "verify, with live output", run: (*model).openVerify, refuse: unlessStarted,
				hint: "verify", hintIf: stateIn(worker.Done, worker.Checking, worker.Rejected)},
			{keys: keys("a"), help: "accept", run: (*model).accept, refuse: unlessStarted,
				hint: "accept", hintIf: stateIn(worker.Verified)},
			{keys: keys("L"), help: "land, after asking", run: (*model).land, refuse: unlessStarted,
				hint: "land", hintIf: func(m *model, r row) bool { return isFinished(m, r) || (r.Worker != nil && r.IsPersonsTurn()) }},
			{keys: keys("d"), help: "diff, with comments", run: (*model).openDiff, refuse: unlessStarted, hint: "diff"},
			{keys: keys("p"), help: "pull request, after asking", run: (*model).openPull, refuse: unlessStarted,
				hint: "pull request", hintIf: isFinished},
			{keys: keys("C"), help: "compare rivals, keep one", run: (*model).openRivals, refuse: unlessStarted,
				hint: "compare", hintIf: hasRival},
			{keys: keys("P"), help: "prune, after asking", run: (*model).prune, refuse: unlessClosed,
				hint: "prune", hintIf: stateIn(worker.Landed, worker.Stopped)},
		}},
		{"Read", []binding{
			{keys: keys("s"), help: "scrollback: search, copy", run: (*model).openScrollback, refuse: unlessStarted,
				hint: "scroll"},
			{keys: keys("t"), help: "transcript and tokens", run: (*model).openTranscript, refuse: unlessStarted,
				hint: "transcript"},
			{keys: keys("T"), help: "timeline of the wave", run: change(func(m *model) { m.page = &timeline{} }),
				hint: "timeline", hintIf: func(m *model, _ row) bool { return len(m.workers.all) > 0 }},
			{keys: keys("I"), help: "inbox", run: (*model).openInbox},
			{keys: keys("u"), help: "summary of the last 12 hours", run: (*model).openSummary},
		}},
		{"Move", []binding{
			{keys: keys("j", "down"), help: "next worker", run: change(func(m *model) { m.workers.move(1) })},
			{keys: keys("k", "up"), help: "previous worker", run: change(func(m *model) { m.workers.move(-1) })},
			{keys: keys("]", "pgdown", "right"), help: "next page", run: change(func(m *model) { m.workers.move(m.layout.perPage) })},
			{keys: keys("[", "pgup", "left"), help: "previous page", run: change(func(m *model) { m.workers.move(-m.layout.perPage) })},
			{keys: keys("/"), help: "filter; esc clears it", run: (*model).startFilter},
		}},
		{"View", []binding{
			{keys: keys("w"), help: "all repositories, or one", run: (*model).toggleScope, hint: "repos"},
			{keys: keys("g"), help: "grid, or one large pane", run: change((*model).toggleGrid),
				hint: "grid", hintIf: func(m *model, _ row) bool { return len(m.workers.all) > 1 }},
			{keys: keys("G"), help: "more tiles, cut at the edge", run: change(func(m *model) { m.denseGrid = !m.denseGrid }),
				hint: "more tiles", hintIf: func(m *model, _ row) bool { return m.layout.pages > 1 && !m.denseGrid }},
			{keys: keys("z"), help: "zoom the pane", run: change(func(m *model) { m.zoomed = !m.zoomed }), refuse: never, hint: "zoom"},
			{keys: keys("m"), help: "mouse off, to select text", run: (*model).toggleMouse},
			{keys: keys("?"), help: "this help", run: change(func(m *model) { m.page = newHelpPage() }), hint: "help"},
			{keys: keys("q", "ctrl+c"), help: "quit; workers keep running", run: (*model).quit, hint: "quit"},
		}},
	}
}

func (m *model) toggleGrid() {
	showsGrid := !m.singleTile && !m.zoomed
	m.singleTile, m.zoomed = showsGrid, false
}

func keys(names ...string) []string { return names }

// change makes a binding's run function from one that only changes the model.
func change(f func(m *model)) func(*model, row) tea.Cmd {
	return func(m *model, _ row) tea.Cmd {
		f(m)
		return nil
	}
}

func stateIn(states ...worker.State) func(*model, row) bool {
	return func(_ *model, r row) bool { return slices.Contains(states, r.state) }
}

func isFinished(_ *model, r row) bool {
	return r.state == worker.Done || r.state == worker.Verified || r.state == worker.Accepted
}

func isUnfinished(m *model, r row) bool { return !isFinished(m, r) }

func anotherNeedsAttention(m *model, _ row) bool {
	isUrgent := m.workers.mostUrgent()
	return slices.ContainsFunc(m.workers.all, func(r row) bool { return isUrgent(r) && r.ID() != m.workers.selected })
}

func never(row) string { return "" }

func unlessStarted(r row) string {
	switch {
	case r.LoadErr != nil:
		return "has a damaged record"
	case r.state == worker.Waiting:
		return "has not started; S starts the workers that are ready"
	}
	return ""
}

func unlessLive(r row) string {
	switch {
	case r.Live:
		return ""
	case !r.started():
		return unlessStarted(r)
	}
	return "has ended; r resumes it, and s shows what it printed"
}

func unlessClosed(r row) string {
	if !r.Closed() {
		return "is still open; land it or stop it first"
	}
	return ""
}

func ifEnded(r row) string {
	if r.Closed() && !r.Live {
		return "has already ended"
	}
	return ""
}

// refusal says why the key does not apply to the selected worker, or returns "".
func (b binding) refusal(m *model) string {
	if b.refuse == nil {
		return ""
	}
	r, selected := m.workers.current()
	if !selected {
		return "no worker is selected; n starts one"
	}
	if reason := b.refuse(r); reason != "" {
		return r.Name + " " + reason
	}
	return ""
}

func (m *model) overviewKey(key string) tea.Cmd {
	if key == "esc" {
		m.zoomed = false
		m.workers.setFilter("")
		return nil
	}
	for _, group := range m.keys {
		for _, b := range group.bindings {
			if !slices.Contains(b.keys, key) {
				continue
			}
			if reason := b.refusal(m); reason != "" {
				return m.showResult(reason)
			}
			r, _ := m.workers.current()
			return b.run(m, r)
		}
	}
	return nil
}

// overviewHints offers only the keys that would work on the selected worker.
func (m *model) overviewHints() []hint {
	r, _ := m.workers.current()
	var hints []hint
	for _, group := range m.keys {
		for _, b := range group.bindings {
			likely := b.hintIf == nil || b.hintIf(m, r)
			if b.hint != "" && likely && b.refusal(m) == "" {
				hints = append(hints, hint{b.keys[0], b.hint})
			}
		}
	}
	return hints
}
