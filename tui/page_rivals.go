package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/worktree"
)

// A rivalsPage shows how the work of two workers differs, and lands the one that the person keeps.
type rivalsPage struct {
	diffPage // its worker is the one whose lines are shown as removed
	other    row
}

// isRivalOf reports whether best-of started both on the same brief, or one started from the other's files.
func (r row) isRivalOf(other row) bool {
	sameBrief := r.InGroup() && r.Spec.Group == other.Spec.Group && r.Number != other.Number
	sameFiles := r.Spec.SeedWorker == other.Number || other.Spec.SeedWorker == r.Number
	return (sameBrief || sameFiles) && r.Ledger.Key == other.Ledger.Key && other.started()
}

func hasRival(m *model, r row) bool {
	return r.Worker != nil && slices.ContainsFunc(m.workers.all, r.isRivalOf)
}

// rivalsOf returns a worker's rivals, by number.
func (m *model) rivalsOf(r row) []row {
	rivals := slices.DeleteFunc(slices.Clone(m.workers.all), func(other row) bool { return !r.isRivalOf(other) })
	slices.SortFunc(rivals, func(a, b row) int { return a.Number - b.Number })
	return rivals
}

func (m *model) openRivals(r row) tea.Cmd { return m.compareWithNext(r, r) }

// compareWithNext compares a worker with the rival that follows the given one.
func (m *model) compareWithNext(r, last row) tea.Cmd {
	rivals, from := m.rivalsOf(r), m.page
	if len(rivals) == 0 {
		return m.showResult(r.Name + " has no rival that has started; best-of or --from makes one")
	}
	other := rivals[max(slices.IndexFunc(rivals, func(rival row) bool { return rival.Number > last.Number }), 0)]
	return m.startJob("comparing "+r.Name+" with "+other.Name, func() updateFunc {
		p := &rivalsPage{diffPage{worker: r}, other}
		warning, err := m.backend.readRivals(p)
		return func(m *model) tea.Cmd {
			if err != nil {
				return m.showError(err)
			}
			m.closePage(from)
			if m.canOpenPage() {
				m.page = p
			}
			return m.showError(warning)
		}
	})
}

func (b *backend) readRivals(p *rivalsPage) (warning, err error) {
	a, err := b.open(p.worker.Ledger)
	if err != nil {
		return nil, err
	}
	found, err := a.Compare(b.ctx, p.worker.Load(), p.other.Load())
	if err != nil {
		return nil, err
	}
	files, warning := b.parseDiff(a, found)
	if len(files) == 0 {
		files = []filePatch{parsePatch(worktree.Change{Path: "no difference", Patch: "Both have the same files."})}
	}
	p.setDiff(loadedDiff{files: files})
	return warning, nil
}

func (p *rivalsPage) hints() []hint {
	if p.hasOwnKeys() {
		return p.pager.hints()
	}
	return []hint{{"- +", "keep that one"}, {"←→", "file"}, {"C", "next rival"}, {"/", "search"}, {"esc", "back"}}
}

func (p *rivalsPage) input(m *model, msg tea.Msg) tea.Cmd {
	switch key := keyName(msg); {
	case p.searchField != nil:
	case key == "-":
		return p.keep(m, p.worker)
	case key == "+":
		return p.keep(m, p.other)
	case key == "C":
		return m.compareWithNext(p.worker, p.other)
	case p.chooseFile(msg):
		return nil
	}
	return p.pager.input(m, msg)
}

// keep lands a worker, which stops those that best-of started with it.
func (p *rivalsPage) keep(m *model, r row) tea.Cmd {
	l := landing{row: m.workers.latest(r)}
	question := l.question()
	if r.InGroup() {
		question += " Its rivals stop."
	}
	return m.confirm(question, func(m *model) tea.Cmd {
		m.closePage(p)
		return l.start(m)
	})
}

func (p *rivalsPage) draw(m *model, w, h int) block {
	t := m.theme
	side := func(sign string, r row) string {
		r = m.workers.latest(r)
		name := " " + sign + " " + fit(bold.render(r.Name), max(len(p.worker.Name), len(p.other.Name)))
		return joinNonEmpty("  ", name, t.quiet.render(text.Escape(r.Spec.Agent)), t.status(r), m.drawFindings(r), m.drawSummary(r))
	}
	b := p.diffPage.draw(m, w, max(h-2, 1)).sized(w, max(h-2, 1))
	b.add(side(t.bad.render("-"), p.worker), side(t.good.render("+"), p.other))
	return b
}
