package tui

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	tea "charm.land/bubbletea/v2"
)

// background is what the feeds have of the program: its lifetime, and a way in.
type background struct {
	ctx  context.Context
	tell func(outcome)
}

// spawn hands a panic to the event loop, where Bubble Tea restores the terminal
// before reporting it.
func (b background) spawn(f func()) {
	go func() {
		defer func() {
			if r := recover(); r != nil {
				report := fmt.Sprintf("%v\n\n%s", r, debug.Stack())
				b.tell(func(*model) tea.Cmd { panic(report) })
			}
		}()
		f()
	}()
}

func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// await reports whether c got a value before ctx ended.
func await(ctx context.Context, c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	case <-ctx.Done():
		return false
	}
}

// sleep lasts for d or until cut, and reports whether ctx has not ended.
func sleep(ctx context.Context, d time.Duration, cut <-chan struct{}) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-cut:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
