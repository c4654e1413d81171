package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// longWait is how long a wait for a lock may last before the user is told of it.
const longWait = 2 * time.Second

type longWaitKey struct{}

// OnLongWait returns a context under which a long wait for a lock calls tell, with a line that says what it waits for.
func OnLongWait(ctx context.Context, tell func(line string)) context.Context {
	return context.WithValue(ctx, longWaitKey{}, tell)
}

// awaitLock locks f, and closes it on an error. A free lock is taken even if the context has ended, so that clean-up
// can still be recorded. If guards is empty, a long wait is expected and is not announced.
func awaitLock(ctx context.Context, f *os.File, how int, guards string) error {
	err := flock(f, how|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		locked := make(chan error, 1)
		go func() { locked <- flock(f, how) }()
		tell, _ := ctx.Value(longWaitKey{}).(func(string))
		if tell != nil && guards != "" {
			line := fmt.Sprintf("waiting for another wavedeck process, which has locked %s (%s)", guards, f.Name())
			timer := time.AfterFunc(longWait, func() { tell(line) })
			defer timer.Stop()
		}
		select {
		case err = <-locked:
		case <-ctx.Done():
			// The system call cannot be interrupted, so give the lock back when it comes.
			go func() {
				<-locked
				(&Lock{File: f}).Unlock()
			}()
			return ctx.Err()
		}
	}
	if err != nil {
		f.Close()
	}
	return err
}
