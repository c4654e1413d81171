package verify

import (
	"context"
	"io"
	"os"
)

type turnKey struct{}

// Behind returns a context under which a verifier takes its snapshot at once, but looks at the base only when ahead is
// closed. It is for work that is next to land, on a base that is about to move.
func Behind(ctx context.Context, ahead <-chan struct{}) context.Context {
	return context.WithValue(ctx, turnKey{}, ahead)
}

// turnPipe returns the verifier's input, which ends when its turn has come, or its caller has gone. It is nil if there is no wait.
func turnPipe(ctx context.Context) (*os.File, error) {
	ahead, isBehind := ctx.Value(turnKey{}).(<-chan struct{})
	if !isBehind {
		return nil, nil
	}
	input, held, err := os.Pipe()
	if err == nil {
		go func() {
			<-ahead
			held.Close()
		}()
	}
	return input, err
}

// awaitTurn is the verifier's side of turnPipe.
func awaitTurn(ctx context.Context) error {
	ended := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		close(ended)
	}()
	select {
	case <-ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
