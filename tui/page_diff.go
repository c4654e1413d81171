package tui

import (
	"errors"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/changes"
)

// A diffPage shows a worker's changes one file at a time, and takes comments on them. Each worker has one for as long
// as the dashboard runs, so that closing it loses no place. The comments are on disk too.
type diffPage struct {
	pager
	worker row
	loadedDiff
	file     int
	listArea rect // where the list of files is on the screen
	listTop  int  // the first file in that list

	comments []*comment // not yet sent
	editing  *comment   // the one in the editor, or nil
	editor   *textArea
	sending  bool
	// commentedTree is the worktree as the person saw it when they last sent comments, or "".
	commentedTree string
}

// A loadedDiff has at least one file.
type loadedDiff struct {
	files []filePatch
	tree  string // the worktree that it shows
	since string // the earlier tree that it is limited to the changes since, or ""
}

func (m *model) openDiff(r row) tea.Cmd { return m.loadDiff(r, "") }

// loadDiff reads the worker's changes, and shows them unless the person has moved on to something else.
func (m *model) loadDiff(r row, since string) tea.Cmd {
	return m.startJob("comparing "+r.Name, func() updateFunc {
		diff, warning, err := m.backend.readDiff(r, since)
		stored, storeErr := m.backend.comments.load(r.WorkerDir)
		warning = errors.Join(warning, storeErr)
		return func(m *model) tea.Cmd {
			if err != nil {
				return m.showError(err)
			}
			m.showDiff(r, diff)
			m.diffs[r.ID()].addComments(stored)
			if warning != nil {
				return m.showResult(warning.Error())
			}
			return nil
		}
	})
}

// readDiff returns the failure of the user's diff filter as a warning, since the diff can be shown without it.
func (b *backend) readDiff(r row, since string) (diff loadedDiff, warning, err error) {
	a, err := b.open(r.Ledger)
	if err != nil {
		return diff, nil, err
	}
	found, err := a.DiffForReview(b.ctx, r.Load(), since)
	switch {
	case err != nil:
		return diff, nil, err
	case len(found.Files) == 0 && since != "":
		return diff, nil, errors.New(r.Name + " has changed nothing since your comments")
	case len(found.Files) == 0:
		return diff, nil, errors.New(r.Name + " has no change to show")
	}
	diff = loadedDiff{tree: found.Tree, since: since}
	diff.files, warning = b.parseDiff(a, found)
	return diff, warning, nil
}

func (b *backend) parseDiff(a Repository, found changes.Changes) (files []filePatch, warning error) {
	for _, change := range found.Files {
		files = append(files, parsePatch(change))
	}
	if filter := a.DiffFilter(b.ctx); filter != "" {
		l, _ := a.Place()
		warning = applyDiffFilter(b.ctx, filter, l.Checkout, files)
	}
	return files, warning
}

func (m *model) showDiff(r row, diff loadedDiff) {
	d := m.diffs[r.ID()]
	if d == nil {
		d = &diffPage{worker: r}
		m.diffs[r.ID()] = d
	}
	if m.canOpenPage() || m.page == d {
		d.setDiff(diff)
		m.page = d
	}
}

// setDiff keeps the cursor on the same file and line, as far as the new diff has them.
func (d *diffPage) setDiff(diff loadedDiff) {
	if d.files == nil {
		d.loadedDiff = diff
		d.showFile(0)
		return
	}
	path, line, rowsAbove := d.patch().Path, d.patch().lines[d.current], d.current-d.top
	d.loadedDiff = diff
	i := slices.IndexFunc(d.files, func(file filePatch) bool { return file.Path == path })
	d.showFile(max(i, 0))
	if i >= 0 {
		d.current = findLine(d.patch().lines, line)
		d.top = max(d.current-rowsAbove, 0)
	}
}

func (d *diffPage) patch() filePatch { return d.files[d.file] }

// showFile wraps round at the ends of the list.
func (d *diffPage) showFile(i int) {
	d.file = (i + len(d.files)) % len(d.files)
	d.pager = pager{title: text.Escape(d.patch().Path), render: d.renderFile, query: d.query, hasCursor: true}
}

func (d *diffPage) hints() []hint {
	switch {
	case d.editing != nil:
		return []hint{{"ctrl+j", "new line"}, {"ctrl+g", "editor"}, {"enter", "keep"}, {"esc", "keep"}}
	case d.searchField != nil:
		return d.pager.hints()
	case d.selecting:
		return slices.Insert(d.pager.hints(), 0, hint{"c", "comment"})
	}
	hints := []hint{{"←→", "file"}, {"c", "comment"}}
	if len(d.comments) > 0 {
		hints = append(hints, hint{"S", "send " + text.Count(len(d.comments), "comment")})
	}
	if d.since != "" {
		hints = append(hints, hint{"u", "all changes"})
	} else if d.commentedTree != "" {
		hints = append(hints, hint{"u", "since comments"})
	}
	others := []hint{
		{"v", "select"}, {"L", "land"}, {"p", "pull request"}, {"a", "accept"}, {"r", "reply"},
		{"y", "copy"}, {"/", "search"}, {"esc", "back"},
	}
	return append(hints, others...)
}

func (d *diffPage) input(m *model, msg tea.Msg) tea.Cmd {
	if d.editing != nil {
		return d.editorInput(m, msg)
	}
	if d.searchField != nil {
		return d.pager.input(m, msg)
	}
	if d.chooseFile(msg) {
		return nil
	}
	r := m.workers.latest(d.worker)
	switch keyName(msg) {
	case "c":
		return d.editComment(m)
	case "S", "ctrl+s":
		return d.sendComments(m)
	case "u":
		return d.toggleSince(m)
	case "a":
		return d.ifUpToDate(m, r, (*model).accept)
	case "L", "p":
		l := landing{row: r, asPull: keyName(msg) == "p"}
		start := func(m *model, _ row) tea.Cmd { return l.start(m) }
		return m.confirm(l.question(), func(m *model) tea.Cmd { return d.ifUpToDate(m, r, start) })
	case "r":
		return m.openReply(r)
	default:
		return d.pager.input(m, msg)
	}
}

// chooseFile reports whether the input was for going to another file.
func (d *diffPage) chooseFile(msg tea.Msg) bool {
	if click, ok := msg.(tea.MouseClickMsg); ok && d.listArea.contains(click.X, click.Y) {
		d.showFile(min(d.listTop+click.Y-d.listArea.y, len(d.files)-1))
		return true
	}
	switch keyName(msg) {
	case "tab", "right", "l", "]":
		d.showFile(d.file + 1)
	case "shift+tab", "left", "h", "[":
		d.showFile(d.file - 1)
	default:
		return false
	}
	return true
}

// ifUpToDate acts on the worker only if the diff still shows its work. Otherwise it shows the new diff.
func (d *diffPage) ifUpToDate(m *model, r row, act func(*model, row) tea.Cmd) tea.Cmd {
	shown := d.tree
	return m.startJob("comparing "+r.Name, func() updateFunc {
		now, _, err := m.backend.readDiff(r, "")
		return func(m *model) tea.Cmd {
			switch {
			case err != nil:
				return m.showError(err)
			case now.tree != shown && d.editing != nil:
				return m.showResult(r.Name + " has changed its work since this diff")
			case now.tree != shown:
				d.setDiff(now)
				return m.showResult(r.Name + " has changed its work; this is the new diff")
			case act == nil:
				return nil
			}
			return act(m, r)
		}
	})
}

// refreshOpenDiff reads the diff in view again, if its worker is among those that have just come to need the person.
func (m *model) refreshOpenDiff(fresh []row) tea.Cmd {
	if d, isOpen := m.page.(*diffPage); isOpen {
		if i := indexOf(fresh, d.worker.ID()); i >= 0 {
			return d.ifUpToDate(m, fresh[i], nil)
		}
	}
	return nil
}

func (d *diffPage) toggleSince(m *model) tea.Cmd {
	switch {
	case d.commentedTree == "":
		return m.showResult("there are no sent comments to compare with")
	case d.since == "":
		return m.loadDiff(d.worker, d.commentedTree)
	}
	return m.loadDiff(d.worker, "")
}
