package verify

import (
	"context"
	"io"
	"os"
)

// turnPipe returns the verifier's input, which ends when its turn has come, or its caller has gone. It is nil if there is no wait.
func turnPipe(ahead <-chan struct{}) (*os.File, error) {
	if ahead == nil {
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
