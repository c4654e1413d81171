// Package forge says what wavedeck needs of a site that hosts a repository, and of one that lists its issues. Each such
// site is a package under this one, and package connect chooses among them. None of them knows of workers.
//
// All text that they return was written by other people, and is not escaped. An error has the kind apperr.Retry if
// waiting may help, and apperr.Machine if a login or a tool is missing.
package forge

import (
	"errors"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// A Project is where one repository's pull requests and issues are. One client may be both.
type Project struct {
	Forge   Forge
	Tracker Tracker
}

// ErrNotFound means that the thing asked for does not exist.
var ErrNotFound = errors.New("not found")

// ErrLogin matches the error for a login that is missing or has expired, but not for one that lacks a right.
var ErrLogin = errors.New("not logged in")

// MayPass reports whether a call that failed may work later, once the forge is back or the login is renewed.
func MayPass(err error) bool { return apperr.KindOf(err) == apperr.Retry || errors.Is(err, ErrLogin) }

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
