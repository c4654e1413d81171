package rest

import (
	"context"
	"sync"
	"time"
)

// Logins remembers for up to ten minutes what a forge has said of each user.
type Logins[T any] struct {
	mu    sync.Mutex
	known *sync.Map
	since time.Time
}

// Of returns what is known of a login, or else asks. The empty login, of a deleted account, has the zero value.
func (l *Logins[T]) Of(ctx context.Context, login string, ask func(context.Context, string) (T, error)) (T, error) {
	l.mu.Lock()
	if time.Since(l.since) > 10*time.Minute {
		l.known, l.since = new(sync.Map), time.Now()
	}
	known := l.known
	l.mu.Unlock()
	stored, _ := known.Load(login)
	if answer, isKnown := stored.(T); isKnown || login == "" {
		return answer, nil
	}
	answer, err := ask(ctx, login)
	if err == nil {
		known.Store(login, answer)
	}
	return answer, err
}
