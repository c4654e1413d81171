package ledger

import (
	"errors"
	"io"
	"path/filepath"
	"testing"
)

func TestASentLockIsNeverFreeAndAnUnsentOneIs(t *testing.T) {
	for _, isSent := range []bool{true, false} {
		path := filepath.Join(t.TempDir(), "lock")
		lock, err := tryLock(path)
		if err != nil {
			t.Fatal(err)
		}
		sender, receiver, err := NewLockSender()
		if err == nil && isSent {
			err = sender.Send(lock)
		}
		if err := errors.Join(err, sender.Close()); err != nil {
			t.Fatal(err)
		}
		lock.Unlock()
		if isLocked(path) != isSent {
			t.Errorf("sent: %v, but locked: %v", isSent, !isSent)
		}
		received, err := receiveLock(receiver)
		if !isSent {
			if !errors.Is(err, io.EOF) {
				t.Errorf("with no lock to come: %v", err)
			}
			continue
		}
		if err != nil || !isLocked(path) {
			t.Fatalf("the lock did not arrive: %v", err)
		}
		if received.Unlock(); isLocked(path) {
			t.Error("the receiver could not unlock it")
		}
	}
}
