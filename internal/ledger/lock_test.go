package ledger

import (
	"testing"

	"golang.org/x/sys/unix"
)

// NFS gives an exclusive lock only on a file that is open for writing.
func TestLockFilesAreOpenForWriting(t *testing.T) {
	t.Parallel()
	l := newLedger(t)
	w := file(t, l, 1, "w")
	for name, take := range map[string]func() (*Lock, error){
		"host":       w.TryHost,
		"verify":     w.TryVerify,
		"repository": func() (*Lock, error) { return l.LockRepo(t.Context()) },
		"land":       func() (*Lock, error) { return l.LockLand(t.Context()) },
	} {
		lock, err := take()
		must(t, err)
		flags, err := unix.FcntlInt(lock.File.Fd(), unix.F_GETFL, 0)
		lock.Unlock()
		must(t, err)
		if flags&unix.O_ACCMODE == unix.O_RDONLY {
			t.Errorf("the %s lock is open only for reading", name)
		}
	}
}
