package socket

import "golang.org/x/sys/unix"

// ReadNow is for descriptors that never block.
func ReadNow(fd int, b []byte) (int, error) { return unix.Read(fd, b) }

// WriteNow is the same for writing.
func WriteNow(fd int, b []byte) (int, error) { return unix.Write(fd, b) }
