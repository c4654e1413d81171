// Package async has a sleep that a context can end, and a signal that never blocks.
package async

import (
	"context"
	"time"
)

// Sleep waits for d. It returns ctx's error if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// Notify puts a value in a channel with room for one, unless one is waiting there already.
func Notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
