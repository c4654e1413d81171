package githubtest

import (
	"net/http"
	"strconv"
	"time"
)

// A quota is GitHub's limit on the REST calls of a login in an hour.
type quota struct {
	limit, used, total int
	reset              time.Time
}

func (q *quota) left() int {
	if time.Now().After(q.reset) {
		q.used, q.reset = 0, time.Now().Add(time.Hour)
	}
	return max(q.limit-q.used, 0)
}

// count spends a call, unless its answer is that nothing has changed.
func (q *quota) count(status int, header http.Header) {
	if status != http.StatusNotModified {
		q.used++
		q.total++
	}
	header.Set("X-RateLimit-Resource", "core")
	header.Set("X-RateLimit-Limit", strconv.Itoa(q.limit))
	header.Set("X-RateLimit-Remaining", strconv.Itoa(q.left()))
	header.Set("X-RateLimit-Reset", strconv.FormatInt(q.reset.Unix(), 10))
}

// SetLimit sets how many calls the login may make in an hour, which starts now.
func (s *Server) SetLimit(calls int) {
	defer s.lock()()
	s.quota.limit, s.quota.reset = calls, time.Time{}
}

// Counted is how many calls so far have counted against the limit.
func (s *Server) Counted() int {
	defer s.lock()()
	return s.quota.total
}
