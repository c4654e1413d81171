package run

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/notice"
)

// The troubles that many parts of a run meet at once, each in words of its own. Each is the line that says it is over.
const (
	awayTrouble  = "what could not be reached answers again"
	loginTrouble = "the login works again"
	diskTrouble  = "the disk has room again"
)

// troubleOf returns one of those, or else the error's text. It is empty for nil.
func troubleOf(err error) string {
	switch {
	case err == nil:
		return ""
	case ledger.IsDiskFull(err):
		return diskTrouble
	case errors.Is(err, forge.ErrLogin):
		return loginTrouble
	case apperr.KindOf(err) == apperr.Retry && !errors.Is(err, link.ErrUnreachable):
		return awayTrouble
	}
	return apperr.Text(err)
}

// troubles tells of each trouble once, however long it lasts and whoever meets it.
type troubles struct {
	mu     sync.Mutex
	byPart map[string]string
}

// tell notes how the latest try of one part of the run has ended.
func (t *troubles) tell(notify notice.Func, part string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	before, now := t.byPart[part], troubleOf(err)
	if err != nil && !t.isMet(now) {
		notify.Warnf("%s", apperr.Text(err))
	}
	if t.byPart == nil {
		t.byPart = map[string]string{}
	}
	t.byPart[part] = now
	if err == nil && slices.Contains([]string{awayTrouble, loginTrouble, diskTrouble}, before) && !t.isMet(before) {
		notify.Progressf("%s", before)
	}
}

// has reports whether the error is of a trouble that has been told of, and lasts.
func (t *troubles) has(err error) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.isMet(troubleOf(err))
}

func (t *troubles) isMet(trouble string) bool {
	return slices.Contains(slices.Collect(maps.Values(t.byPart)), trouble)
}

// outlasts reports whether the run goes on after an error at its start. A missing login there is a mistake to mend first.
func (r *run) outlasts(err error) bool {
	if r.options.Watch && (ledger.IsDiskFull(err) || (r.waited > 0 && forge.MayPass(err))) {
		return true
	}
	return r.options.IsPatient() && apperr.KindOf(err) == apperr.Retry
}

// waitOut repeats a step of a watching run's start until the forge or the disk lets it pass, or the run is ended.
func (r *run) waitOut(ctx context.Context, step func() error) error {
	for wait := time.Duration(0); ; {
		err := step()
		if err != nil && (!r.options.Watch || !r.outlasts(err) || ctx.Err() != nil) {
			return err
		}
		if r.troubles.tell(r.Notify, "start", err); err == nil {
			return nil
		}
		wait = land.NextWait(max(r.options.Poll, time.Millisecond), wait, err)
		isLast := r.options.Timeout > 0 && r.waited+wait >= r.options.Timeout
		if isLast {
			wait = r.options.Timeout - r.waited
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(wait):
		}
		if r.waited += wait; isLast {
			return err
		}
	}
}

var errNoRoom = apperr.Errorf("the disk of the state folder or the repository is full: %w", syscall.ENOSPC).
	WithHint("free some space; the run waits for that, and it costs no worker an attempt")

// watchDisk notes when a disk is full. Any check that ran then is to be run again.
func (r *run) watchDisk() {
	full, now := &r.facts.FullDisk, time.Now()
	hasRoom := r.Ledger.HasRoomToWork()
	if !hasRoom && !full.Lasts {
		full.From = r.roomSeenAt
	}
	if !hasRoom || full.Lasts {
		full.Until = now
		clear(r.facts.Verified)
	}
	var err error
	if full.Lasts = !hasRoom; hasRoom {
		r.roomSeenAt = now
	} else {
		err = errNoRoom
	}
	r.troubles.tell(r.Notify, "disk", err)
}

// wakeOnDisk wakes the loop when a disk has filled or has been freed.
func (r *run) wakeOnDisk(ctx context.Context) {
	hadRoom := true
	every(ctx, time.Second, func() {
		if hasRoom := r.Ledger.HasRoomToWork(); hasRoom != hadRoom || !hasRoom {
			hadRoom = hasRoom
			r.post(ctx, news{})
		}
	})
}

func every(ctx context.Context, period time.Duration, do func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(period):
			do()
		}
	}
}
