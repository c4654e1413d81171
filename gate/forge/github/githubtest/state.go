package githubtest

import (
	"time"
)

// An item is an issue, or a pull request if it has a Head.
type item struct {
	Pull
	author, label               string
	closed                      bool
	headCommit                  string
	mergeCommit                 string
	updated, closedAt, pushedAt time.Time
	comments                    []comment
	issueState
}

// A comment is in the conversation of an issue or a pull request.
type comment struct {
	id              int
	author, body    string
	created, edited time.Time
}

func (s *Server) newID() int {
	s.lastID++
	return s.lastID
}

func (s *Server) add(it *item) int {
	s.items = append(s.items, it)
	it.Number, it.updated = len(s.items), time.Now()
	return it.Number
}

func (s *Server) edit(number int, change func(*item)) {
	defer s.lock()()
	it := s.items[number-1]
	s.refresh(it)
	change(it)
	it.updated = time.Now()
}

// Close closes an issue, or a pull request without merging it.
func (s *Server) Close(number int) {
	s.edit(number, func(it *item) { it.closed, it.closedAt = true, time.Now() })
}

// Reopen is a writer's undoing of Close.
func (s *Server) Reopen(number int) {
	awaitNextSecond()
	s.edit(number, func(it *item) {
		it.closed = false
		it.events = append(it.events, object{"event": "reopened", "actor": object{"login": Writer, "type": "User"}, "created_at": stamp(time.Now())})
	})
}

// SetBody is its author's edit of a description.
func (s *Server) SetBody(number int, body string) {
	s.edit(number, func(it *item) { it.Body, it.editor, it.editedAt = body, it.author, time.Now() })
}
