package ledger

import (
	"cmp"
	"errors"
	"io"
	"os"
	"syscall"
)

// A LockSender passes a lock to a child that is running already. Until then the child does not keep the lock from
// anyone, even if its parent is killed.
type LockSender struct{ socket *os.File }

// NewLockSender also returns the file that the child must get as the first of its ExtraFiles.
func NewLockSender() (_ LockSender, receiver *os.File, _ error) {
	syscall.ForkLock.RLock() // macOS cannot set close-on-exec in the same call
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return LockSender{}, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	return LockSender{os.NewFile(uintptr(pair[0]), "lock sender")}, os.NewFile(uintptr(pair[1]), "lock receiver"), nil
}

// Send shares the lock, as ShareWithChild does. A child that has died is no error: it might as well die a moment later.
func (s LockSender) Send(k *Lock) error {
	err := syscall.Sendmsg(int(s.socket.Fd()), []byte{0}, syscall.UnixRights(int(k.File.Fd())), nil, 0)
	if err == nil {
		k.shared = true
	} else if !errors.Is(err, syscall.EPIPE) {
		return os.NewSyscallError("sendmsg", err)
	}
	return nil
}

// Close tells a child that has not been sent a lock that none will come.
func (s LockSender) Close() error { return s.socket.Close() }

// ReceiveLock is Inherited for the child of a LockSender. It returns io.EOF if no lock will come.
func ReceiveLock() (*Lock, error) { return receiveLock(Inherited().File) }

func receiveLock(receiver *os.File) (*Lock, error) {
	rights := make([]byte, syscall.CmsgSpace(4))
	_, size, _, _, err := syscall.Recvmsg(int(receiver.Fd()), make([]byte, 1), rights, 0)
	if errors.Is(err, syscall.ENOTSOCK) { // an older wavedeck, which starts the newer copy in Bin, passes the lock itself
		return &Lock{File: receiver}, nil
	}
	defer receiver.Close()
	if err != nil {
		return nil, os.NewSyscallError("recvmsg", err)
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:size])
	if err != nil || len(messages) == 0 {
		return nil, cmp.Or(err, io.EOF)
	}
	descriptors, err := syscall.ParseUnixRights(&messages[0])
	if err != nil || len(descriptors) == 0 {
		return nil, cmp.Or(err, io.EOF)
	}
	syscall.CloseOnExec(descriptors[0])
	return &Lock{File: os.NewFile(uintptr(descriptors[0]), "received lock")}, nil
}
