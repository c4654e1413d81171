package tui

import (
	"errors"
	"slices"
	"strconv"
	"time"

	tea "charm.land/bubbletea/v2"
)

// editComment opens the editor on a new comment for the selection. With no selection, it opens the comment that the
// cursor's line has, or a new one for that line.
func (d *diffPage) editComment(m *model) tea.Cmd {
	if d.sending {
		return m.showResult("the comments are being sent")
	}
	first, last := d.current, d.current
	if d.selecting {
		first, last = d.selection()
	}
	existing := d.commentsByLine()[last]
	if len(existing) > 0 && !d.selecting {
		d.editing = existing[len(existing)-1]
	} else {
		d.editing = &comment{id: strconv.FormatInt(time.Now().UnixNano(), 10), path: d.patch().Path, lines: slices.Clone(d.patch().lines[first : last+1])}
		d.comments = append(d.comments, d.editing)
	}
	d.editor = newTextArea("Your comment; an empty one is removed")
	d.editor.load(d.editing.text)
	return nil
}

// commentsByLine returns the comments on the file in view, by the index of the line that they go under.
func (d *diffPage) commentsByLine() map[int][]*comment {
	byLine := map[int][]*comment{}
	for _, c := range d.comments {
		if c.path == d.patch().Path {
			line := c.indexIn(d.patch())
			byLine[line] = append(byLine[line], c)
		}
	}
	return byLine
}

// addComments adds the stored comments that the page lacks: those of an earlier dashboard, or of another one.
func (d *diffPage) addComments(stored []*comment) {
	for _, c := range stored {
		if !slices.ContainsFunc(d.comments, func(known *comment) bool { return known.id == c.id }) {
			d.comments = append(d.comments, c)
		}
	}
	d.invalidate()
}

// editorInput stores the comment after each key, since the terminal may be closed at any moment.
func (d *diffPage) editorInput(m *model, msg tea.Msg) tea.Cmd {
	draft := *d.editing
	key := keyName(msg)
	if key != "enter" && key != "esc" && key != "ctrl+c" {
		cmd := m.messageInput(d.editor, msg)
		draft.text = d.editor.text()
		return tea.Batch(cmd, m.storeComment(d.worker, draft))
	}
	draft.text = d.editor.text()
	d.editing.text = draft.text
	d.comments = slices.DeleteFunc(d.comments, func(c *comment) bool { return c.text == "" })
	d.editing, d.editor, d.selecting = nil, nil, false
	d.invalidate()
	return m.storeComment(d.worker, draft)
}

// sendComments sends all the comments as one message. They stay on the page until the ledger has stored it.
func (d *diffPage) sendComments(m *model) tea.Cmd {
	if d.sending {
		return nil
	}
	if len(d.comments) == 0 {
		return m.showResult("there is no comment to send; c writes one")
	}
	d.sending = true
	message, tree, sent := commentsMessage(d.comments), d.tree, slices.Clone(d.comments)
	return m.startJob("sending to "+d.worker.Name, func() updateFunc {
		result, stored, err := m.backend.sendMessage(d.worker, message)
		if stored {
			for _, c := range sent {
				m.backend.comments.put(d.worker.WorkerDir, comment{id: c.id})
			}
			err = errors.Join(err, m.backend.comments.flush())
		}
		return func(m *model) tea.Cmd {
			d.sending = false
			if stored {
				d.comments, d.commentedTree = nil, tree
				d.invalidate()
			}
			if err != nil {
				return m.showError(err)
			}
			return m.showResult(result)
		}
	})
}

// saveComments is for the end of the program. A comment that has just come back from an editor has had no key yet.
func (m *model) saveComments() {
	for _, d := range m.diffs {
		if d.editing != nil {
			d.editing.text = d.editor.text()
			m.backend.comments.put(d.worker.WorkerDir, *d.editing)
		}
	}
	_ = m.backend.comments.flush() // There may be no terminal left to tell.
}
