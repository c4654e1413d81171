package tui

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	tea "charm.land/bubbletea/v2"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// A commentStore keeps the comments that have not been sent. Each has a file in its worker's folder, so two dashboards
// do not overwrite each other's.
type commentStore struct {
	writing sync.Mutex // keeps two versions of a comment in order
	mu      sync.Mutex
	pending map[commentID]comment
}

type commentID struct {
	worker ledger.WorkerDir
	name   string
}

type storedComment struct {
	Path  string       `json:"path"`
	Lines []storedLine `json:"lines"`
	Text  string       `json:"text"`
}

type storedLine struct {
	Kind lineKind `json:"kind"`
	Text string   `json:"text"`
	Old  int      `json:"old"`
	New  int      `json:"new"`
}

func (m *model) storeComment(r row, c comment) tea.Cmd {
	m.backend.comments.put(r.WorkerDir, c)
	return func() tea.Msg {
		if err := m.backend.comments.flush(); err != nil {
			return updateFunc(func(m *model) tea.Cmd { return m.showError(fmt.Errorf("saving the comment: %w", err)) })
		}
		return nil
	}
}

// put does no I/O. The next flush writes the comment, or removes it if it has no text.
func (s *commentStore) put(w ledger.WorkerDir, c comment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending == nil {
		s.pending = map[commentID]comment{}
	}
	s.pending[commentID{w, c.id}] = c
}

func (s *commentStore) flush() (err error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.mu.Lock()
	pending := s.pending
	s.pending = nil
	s.mu.Unlock()
	for id, c := range pending {
		var data []byte
		if c.text != "" {
			stored := storedComment{Path: c.path, Text: c.text}
			for _, line := range c.lines {
				stored.Lines = append(stored.Lines, storedLine{line.kind, line.text, line.old, line.new})
			}
			data, _ = json.Marshal(stored) // It has only strings and numbers.
		}
		err = errors.Join(err, id.worker.SaveComment(id.name, data))
	}
	return err
}

// load returns the worker's comments, oldest first. A damaged one hides no other.
func (s *commentStore) load(w ledger.WorkerDir) (comments []*comment, err error) {
	err = s.flush()
	files, readErr := w.Comments()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		var stored storedComment
		if json.Unmarshal(files[name], &stored) != nil || len(stored.Lines) == 0 {
			err = errors.Join(err, fmt.Errorf("the comment in %s is damaged", w.Path("comments", name)))
			continue
		}
		c := &comment{id: name, path: stored.Path, text: stored.Text}
		for _, line := range stored.Lines {
			c.lines = append(c.lines, patchLine{kind: line.Kind, text: line.Text, old: line.Old, new: line.New})
		}
		comments = append(comments, c)
	}
	return comments, errors.Join(err, readErr)
}
