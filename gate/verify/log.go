package verify

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/internal/text"
)

const (
	maxLog  = 4 << 20
	maxTail = 8 << 10
)

// fullDiskMessages are how programs report a full disk, in lower case.
var fullDiskMessages = []string{"no space left on device", "disk quota exceeded", "disc quota exceeded"}

// A cappedLog starts its file again when that reaches maxLog. It remembers the last maxTail bytes.
type cappedLog struct {
	file     *os.File
	size     int
	tail     []byte
	failures excerpts
	// sawFullDisk is set if the output could not be written, or if the disk was full when the output said so. Looking
	// only afterwards is not enough, because a build that fails often deletes what it wrote.
	sawFullDisk      bool
	mentionsFullDisk bool
}

// Write never fails, so that a full disk does not stall the check.
func (l *cappedLog) Write(p []byte) (int, error) {
	l.size += len(p)
	if l.size > maxLog {
		_ = l.file.Truncate(0)
		_, _ = l.file.Write(append([]byte("[earlier output was dropped]\n"), l.tail...))
		l.size = len(l.tail) + len(p)
	}
	_, err := l.file.Write(p)
	const overlap = 32 // a message may be split between two writes
	recent := bytes.ToLower(slices.Concat(l.tail[max(0, len(l.tail)-overlap):], p))
	mentioned := slices.ContainsFunc(fullDiskMessages, func(m string) bool { return bytes.Contains(recent, []byte(m)) })
	l.mentionsFullDisk = l.mentionsFullDisk || mentioned
	isTrue := mentioned && (isFull(l.file.Name()) || isFull(os.TempDir()))
	if isTrue || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		l.sawFullDisk = true
	}
	l.failures.write(p)
	l.tail = append(l.tail, p[max(0, len(p)-maxTail):]...)
	l.tail = l.tail[max(0, len(l.tail)-maxTail):]
	return len(p), nil
}

// after returns the remembered output that follows heading, as plain text: its failures, and its end.
func (l *cappedLog) after(heading string) string {
	if output := l.failures.withTail(l.tail); output != "" {
		return output
	}
	tail := string(l.tail)
	if i := strings.LastIndex(tail, heading); i >= 0 {
		tail = tail[i+len(heading):]
	} else if _, wholeLines, _ := strings.Cut(tail, "\n"); strings.TrimSpace(wholeLines) != "" {
		tail = wholeLines
	}
	return text.EscapeLines(strings.TrimRight(ansi.Strip(tail), "\r\n"))
}
