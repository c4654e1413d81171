package pane

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/panes/screen"
)

// The log is a copy of the screen and its history, followed by the output since.
// Once that output passes logCap, a new copy replaces the file. This happens at
// most once in restartEvery, so a flood of output costs the disk little. A host
// that is killed during a flood loses at most that much time from its log.
const (
	logCap       = 2 << 20
	restartEvery = time.Second
)

type diskLog struct {
	path      string
	file      *os.File
	pending   []byte
	written   int // since the copy; over logCap, the log is behind the screen
	flushed   time.Time
	restarted time.Time
}

func (l *diskLog) resize(s size) {
	l.add(kindSize, s.encode())
	l.flush()
}

func (l *diskLog) add(kind byte, body []byte) {
	if l.behind() {
		return
	}
	l.written += headSize + len(body)
	l.pending = appendRecord(l.pending, kind, body)
}

func (l *diskLog) behind() bool { return l.written > logCap }

func (l *diskLog) flush() {
	if len(l.pending) == 0 || l.file == nil {
		return
	}
	if _, err := l.file.Write(l.pending); err != nil {
		l.written = logCap + 1 // Nothing may follow a torn record.
	}
	l.pending, l.flushed = l.pending[:0], time.Now()
}

// rotateIfFull restarts a log that is behind. If it is too soon for that, it returns how long to wait.
func (l *diskLog) rotateIfFull(s *screen.Screen, now time.Time) time.Duration {
	wait := restartEvery - now.Sub(l.restarted)
	if l.behind() && wait > 0 {
		return wait
	}
	l.restartIfBehind(s)
	return 0
}

func (l *diskLog) restartIfBehind(s *screen.Screen) {
	if l.behind() && l.file != nil {
		_ = l.restart(s) // A full disk must not stop the worker; Close reports it.
	}
}

func (l *diskLog) restart(s *screen.Screen) error {
	l.restarted = time.Now()
	l.written = logCap + 1 // it stays behind if the new file cannot be written
	l.pending = l.pending[:0]
	next, err := os.OpenFile(l.path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return fmt.Errorf("saving the screen: %w", err)
	}
	if err = writeCopy(next, s, true); err == nil {
		err = os.Rename(next.Name(), l.path)
	}
	if err != nil {
		_ = next.Close()
		_ = os.Remove(next.Name())
		return fmt.Errorf("saving the screen: %w", err)
	}
	_ = l.close()
	l.file, l.written = next, 0
	return nil
}

func (l *diskLog) close() error {
	if l.file == nil {
		return nil
	}
	defer func() { l.file = nil }()
	return l.file.Close()
}

// writeCopy writes the records from which replay rebuilds s.
func writeCopy(w io.Writer, s *screen.Screen, history bool) (err error) {
	records := appendRecord(nil, kindSize, sizeOf(s).encode())
	if history {
		scrollOff(s, s.HistoryLen(), func(b []byte) {
			if err == nil {
				_, err = w.Write(appendRecord(records, kindOutput, b))
			}
			records = records[:0]
		})
	}
	if err == nil {
		_, err = w.Write(appendRecord(records, kindOutput, s.Repaint()))
	}
	return err
}

// scrollOff emits the output that makes the first n lines of s the history of
// a blank screen of the same size.
func scrollOff(s *screen.Screen, n int, emit func([]byte)) {
	if n == 0 {
		return
	}
	const batch = 256
	var b []byte
	for from := 0; from < n; from += batch {
		b = b[:0]
		for _, line := range s.StyledLines(from, min(from+batch, n)) {
			b = append(append(b, line...), "\r\n"...)
		}
		emit(b)
	}
	emit([]byte(strings.Repeat("\n", sizeOf(s).rows-1)))
}

// blankAfter returns a new screen whose history is all the text of s.
func blankAfter(s *screen.Screen) *screen.Screen {
	next := screen.New(s.Size())
	scrollOff(s, usedLines(s), func(b []byte) { _, _ = next.Write(b) })
	_, _ = next.Write([]byte("\x1b[H"))
	return next
}

// usedLines counts the history and the rows down to the last with text on it.
func usedLines(s *screen.Screen) int {
	top := s.HistoryLen()
	rows := s.Lines(top, top+sizeOf(s).rows)
	for len(rows) > 0 && strings.TrimSpace(rows[len(rows)-1]) == "" {
		rows = rows[:len(rows)-1]
	}
	return top + len(rows)
}

// replay rebuilds a screen from records. With an error it returns what it had.
func replay(records *recordReader) (*screen.Screen, error) {
	s := screen.New(defaultSize.cols, defaultSize.rows)
	for {
		kind, body, err := records.next()
		switch {
		case err != nil || kind == kindEnd:
			return s, err
		case kind == kindSize:
			to := decodeSize(body)
			s.Resize(to.cols, to.rows)
		case kind == kindOutput:
			_, _ = s.Write(body)
			s.TakeReplies()
		default:
			return s, errors.New("not a pane's log")
		}
	}
}

func (a Address) saved() (*screen.Screen, error) {
	f, err := os.Open(a.Log)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	s, _ := replay(readRecords(f)) // A kill may have torn the last record.
	return s, nil
}
