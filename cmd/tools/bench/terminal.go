package main

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"

	"github.com/wavedeck/wavedeck/panes/screen"
)

// A terminal runs a viewer in a pty, and answers its queries. Unlike ptytest, it records when output arrives.
type terminal struct {
	*world
	viewer *exec.Cmd
	keys   *os.File
	began  time.Time
	drawn  chan struct{} // signalled after output, and closed when the viewer has ended

	mu      sync.Mutex
	screen  *screen.Screen
	arrived time.Time         // of the latest output
	onDraw  func(text string) // may be nil
}

func (w *world) terminal(cols, rows int, argv ...string) *terminal {
	t := &terminal{
		world:  w,
		viewer: w.command(argv[0], argv[1:]...),
		screen: screen.New(cols, rows),
		drawn:  make(chan struct{}, 1),
		began:  time.Now(),
	}
	t.keys = must(pty.StartWithSize(t.viewer, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)}))
	go t.draw()
	return t
}

func (t *terminal) draw() {
	defer close(t.drawn)
	defer t.viewer.Wait() //nolint:errcheck // a viewer ends by being killed
	defer t.keys.Close()
	for buf := make([]byte, 64<<10); ; {
		n, err := t.keys.Read(buf)
		if err != nil {
			return
		}
		t.mu.Lock()
		t.arrived = time.Now()
		_, _ = t.screen.Write(buf[:n])
		if replies := t.screen.TakeReplies(); len(replies) > 0 {
			_, _ = t.keys.Write(replies)
		}
		if t.onDraw != nil {
			t.onDraw(t.screen.Text())
		}
		t.mu.Unlock()
		select {
		case t.drawn <- struct{}{}:
		default:
		}
	}
}

// await returns the milliseconds from a moment to the arrival of the output that put want on the screen.
func (t *terminal) await(want string, from time.Time) float64 {
	for late := time.After(timeout); ; {
		open := false
		select {
		case _, open = <-t.drawn:
		case <-late:
		}
		t.mu.Lock()
		text, arrived := t.screen.Text(), t.arrived
		t.mu.Unlock()
		if strings.Contains(text, want) {
			return float64(arrived.Sub(from)) / float64(time.Millisecond)
		}
		expect(open, "%s did not show %q:\n%s", t.viewer, want, text)
	}
}

func (t *terminal) shows(want string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Contains(t.screen.Text(), want)
}

// watch has onDraw called with the screen's text after each output, until the next watch.
func (t *terminal) watch(onDraw func(text string)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.onDraw = onDraw
}

func (t *terminal) pid() int { return t.viewer.Process.Pid }

// quit ends the viewer and its children, and waits for that.
func (t *terminal) quit() {
	check(syscall.Kill(-t.pid(), syscall.SIGKILL))
	for range t.drawn {
	}
}

// firstFrame opens the dashboard until it shows a worker, and returns its milliseconds.
func (w *world) firstFrame() float64 {
	t := w.terminal(200, 50, "wavedeck")
	defer t.quit()
	return t.await("pane-", t.began)
}
