package forge

import (
	"context"
	"errors"
	"time"
)

// ErrNotFound means that the thing asked for does not exist.
var ErrNotFound = errors.New("not found")

// A RateLimit is the error for a call that a site refuses for now.
type RateLimit struct {
	Site  string
	Until time.Time
}

func (l *RateLimit) Error() string {
	return l.Site + "'s rate limit is reached until " + l.Until.Format(time.TimeOnly)
}

// RetryAfter returns how long a site has asked the caller to wait, or 0.
func RetryAfter(err error) time.Duration {
	if limit, isLimited := errors.AsType[*RateLimit](err); isLimited {
		return time.Until(limit.Until)
	}
	return 0
}

// WaitOutLimit makes a call again after a RateLimit, but only if that is short, and only a few times.
func WaitOutLimit[T any](ctx context.Context, call func() (T, error)) (T, error) {
	const maxWait, maxTries = time.Minute, 3
	for try := 1; ; try++ {
		answer, err := call()
		if _, isLimited := errors.AsType[*RateLimit](err); !isLimited || try == maxTries || RetryAfter(err) > maxWait {
			return answer, err
		}
		select {
		case <-time.After(RetryAfter(err)):
		case <-ctx.Done():
			return answer, ctx.Err()
		}
	}
}
