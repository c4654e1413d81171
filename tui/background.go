package tui

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	tea "charm.land/bubbletea/v2"
)

// background connects a goroutine to the program.
type background struct {
	ctx  context.Context  // ends when the dashboard does
	send func(updateFunc) // passes an update to the event loop
}

// spawn runs f in a goroutine. It passes a panic to the event loop, where Bubble Tea restores the terminal before
// it reports the panic.
func (b background) spawn(f func()) {
	go func() {
		defer func() {
			if r := recover(); r != nil {
				report := fmt.Sprintf("%v\n\n%s", r, debug.Stack())
				b.send(func(*model) tea.Cmd { panic(report) })
			}
		}()
		f()
	}()
}

// wake signals on c, unless a signal is pending there already.
func wake(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// waitFor waits for a signal on c. It returns false if ctx ends first.
func waitFor(ctx context.Context, c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	case <-ctx.Done():
		return false
	}
}

// sleep waits for d, or for a signal on interrupt, which may be nil. It returns false if ctx has ended.
func sleep(ctx context.Context, d time.Duration, interrupt <-chan struct{}) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-interrupt:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
