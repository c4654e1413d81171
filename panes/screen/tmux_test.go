package screen

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/term"
)

var cuts = flag.Int("cuts", 25, "points at which each recording is compared with tmux")

// tmux is a private server with one pane, whose terminal the test writes to.
type tmux struct {
	tb     testing.TB
	server *exec.Cmd
	tty    *os.File
	in     *os.File
	out    *bufio.Scanner
}

func startTmux(tb testing.TB, cols, rows int) *tmux {
	tb.Helper()
	if _, err := exec.LookPath("tmux"); err != nil {
		tb.Skip("tmux is not installed")
	}
	dir, err := os.MkdirTemp("", "screen") // short, for the socket's sake
	must(tb, err)
	tb.Cleanup(func() { os.RemoveAll(dir) })
	must(tb, os.WriteFile(dir+"/conf", []byte("set -g history-limit 10000\nset -g status off\n"), 0o600))
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command("tmux", append([]string{"-u", "-S", dir + "/socket", "-f", dir + "/conf"}, args...)...)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "LANG=C.UTF-8"}
		return cmd
	}
	m := &tmux{tb: tb, server: command("-D")}
	must(tb, m.server.Start())
	tb.Cleanup(m.stop)
	var tty []byte
	for deadline := time.Now().Add(20 * time.Second); len(tty) == 0; time.Sleep(2 * time.Millisecond) {
		// tmux gives no sign that it is listening; -N keeps this from starting another server.
		tty, err = command("-N", "new", "-dPF#{pane_tty}", "-x", fmt.Sprint(cols), "-y", fmt.Sprint(rows), "sleep", "900").Output()
		if time.Now().After(deadline) {
			tb.Fatal("tmux did not start: ", err)
		}
	}
	m.tty, err = os.OpenFile(strings.TrimSpace(string(tty)), os.O_RDWR|syscall.O_NOCTTY, 0)
	must(tb, err)
	_, err = term.MakeRaw(int(m.tty.Fd()))
	must(tb, err)

	client := command("-N", "-C", "attach", "-f", "no-output,ignore-size")
	stdin, in, err := os.Pipe()
	must(tb, err)
	defer stdin.Close()
	client.Stdin, m.in = stdin, in
	out, err := client.StdoutPipe()
	must(tb, err)
	must(tb, client.Start())
	tb.Cleanup(func() { in.Close(); m.tty.Close(); _ = client.Wait() })
	m.out = bufio.NewScanner(out)
	m.answer()
	return m
}

func (m *tmux) stop() {
	_ = m.server.Process.Signal(syscall.SIGTERM)
	_ = m.server.Wait()
}

func (m *tmux) answer() (lines []string) {
	for m.out.Scan() && !strings.HasPrefix(m.out.Text(), "%begin ") {
	}
	for m.out.Scan() && !strings.HasPrefix(m.out.Text(), "%end ") {
		if strings.HasPrefix(m.out.Text(), "%error ") {
			m.tb.Fatal("tmux: ", lines)
		}
		lines = append(lines, m.out.Text())
	}
	return lines
}

func (m *tmux) ask(command string) []string {
	fmt.Fprintln(m.in, command)
	return m.answer()
}

// write returns once tmux has acted on p, as its answer to a status query shows.
func (m *tmux) write(p []byte) {
	_, err := m.tty.Write(append(bytes.Clone(p), "\x1b[5n"...))
	must(m.tb, err)
	var replies []byte
	for buf := make([]byte, 4096); !bytes.HasSuffix(replies, []byte("\x1b[0n")); {
		n, err := m.tty.Read(buf)
		must(m.tb, err)
		replies = append(replies, buf[:n]...)
	}
}

// differs describes the first difference from s in text, style or cursor.
func (m *tmux) differs(s *Screen) string {
	theirs := New(s.cols, s.rows)
	feed(theirs, "\x1b)0")
	for y, line := range m.ask("capture-pane -peN") {
		feed(theirs, fmt.Sprintf("\x1b[%dH%s", y+1, line))
	}
	for y, r := range s.grid {
		// tmux does not report the colour of erased cells that end a row; see edge.
		ours, cells := r.cells, theirs.grid[y].cells
		ours = ours[:clamp(len(cells), len(trimSpace(ours)), len(ours))]
		if got, want := s.appendStyled(nil, trimBlank(ours)), theirs.appendStyled(nil, trimBlank(cells)); !bytes.Equal(got, want) {
			return fmt.Sprintf("row %d:\n got %q\nwant %q", y, got, want)
		}
	}
	visible := map[bool]int{false: 1}[s.cursorHidden]
	got, want := fmt.Sprint(s.x, s.y, visible), m.ask("display -p '#{cursor_x} #{cursor_y} #{cursor_flag}'")[0]
	if got != want {
		return fmt.Sprintf("cursor %s, want %s", got, want)
	}
	return ""
}

// edge prints in the last column of each row, so that tmux reports every cell.
func edge(s *Screen) string {
	marks := "\x1b7\x1b[m"
	for y := range s.rows {
		marks += fmt.Sprintf("\x1b[%d;%dH|", y+1, s.cols)
	}
	return marks + "\x1b8"
}

// pieces cuts a recording about n times, between sequences, and writes each piece to s before yielding it.
func pieces(s *Screen, data []byte, n int, yield func(piece []byte, end int)) {
	for start, end := 0, 0; start < len(data); start = end {
		end = min(start+max(1, len(data)/n), len(data))
		feed(s, string(data[start:end]))
		for ; end < len(data) && s.state != inText; end++ {
			feed(s, string(data[end:end+1]))
		}
		yield(data[start:end], end)
	}
}

func TestRecordingsAgreeWithTmux(t *testing.T) {
	m := startTmux(t, 120, 40)
	for _, marked := range []bool{false, true} {
		files, compared := 0, 0
		for name, data := range recordings(t) {
			s, failed := New(120, 40), false
			m.write([]byte("\x1b[?1049l\x1bc"))
			pieces(s, data, *cuts, func(piece []byte, end int) {
				if m.write(piece); marked {
					m.write([]byte(edge(feed(s, edge(s)))))
				}
				if d := m.differs(s); d != "" && !failed {
					t.Errorf("%s at byte %d, marked %v: %s", name, end, marked, d)
					failed = true
				}
				compared++
			})
			files++
		}
		t.Logf("compared %d screens of %d recordings, edge marked: %v", compared, files, marked)
	}
}

// Here tmux is the viewer's terminal: it gets a repaint and then the relay.
func TestViewerInTmux(t *testing.T) {
	const modes = "display -p '#{alternate_on} #{pane_title} #{cursor_flag} #{insert_flag} #{keypad_cursor_flag} #{keypad_flag} " +
		"#{mouse_any_flag} #{mouse_sgr_flag} #{wrap_flag} #{origin_flag} #{scroll_region_upper} #{scroll_region_lower} #{pane_tabs}'"
	m, compared := startTmux(t, 120, 40), 0
	m.write([]byte("\x1b[?1049h"))
	before := m.ask(modes)[0]
	for name, data := range recordings(t) {
		s, failed := New(120, 40), false
		pieces(s, data, *cuts/2, func(_ []byte, end int) {
			if !s.relay.on {
				s.SetRelay(true)
				m.write(s.Repaint())
			}
			m.write(s.TakeRelay())
			if d := m.differs(s); d != "" && !failed {
				t.Errorf("%s at byte %d: %s", name, end, d)
				failed = true
			}
			compared++
		})
		m.write([]byte(Restore))
		equal(t, name+": modes after Restore", m.ask(modes)[0], before)
	}
	t.Logf("compared %d screens", compared)
}

func TestSequencesAgreeWithTmux(t *testing.T) {
	const lines = "one\r\ntwo\r\nthree\r\nfour\r\nfive"
	m := startTmux(t, 12, 5)
	for _, input := range []string{
		"abcdefghijkl", "abcdefghijklm", "abcdefghijkl\bX", "abcdefghijkl\x1b[KX", "abcdefghijkl\r\nX", "abcdefghijk世界",
		"\x1b[?7labcdefghijklmnop", "世界\x1b[3Gx", "e\u0301x", "abcdef\r\x1b[4hXY",
		"a\tb\tc", "\x1b[3g\x1b[4G\x1bH\ra\tb\x1b[Zc", "a\x1b[4b", "a\x1b[999b", "\x1b(0lqqk\x1b(Bq", "\x1b)0a\x0ex\x0fx",
		"abcdef\x1b[3G\x1b[2@", "abcdef\x1b[3G\x1b[2P", "abcdef\x1b[3G\x1b[44m\x1b[2X", "abcdef\x1b[3G\x1b[1K", "ab\x1b[41m\x1b[K\x1b[12G|",
		lines + "\x1b[3;2H\x1b[J", lines + "\x1b[3;2H\x1b[1J", lines + "\x1b[42m\x1b[2J\x1b[12G|", lines + "\x1b[43m\n\x1b[12G|",
		lines + "\x1b[2;4r\x1b[4H\nX", lines + "\x1b[2;4r\x1b[2H\x1bMX", lines + "\x1b[2;4r\x1b[2S", lines + "\x1b[2;4r\x1b[T",
		lines + "\x1b[2;4r\x1b[3H\x1b[L", lines + "\x1b[2;4r\x1b[2H\x1b[9M", lines + "\x1b[2;4r\x1b[5H\nX",
		"\x1b[2;4r\x1b[?6h\x1b[9;2HX\x1b[9AY", "\x1b[2;4r\x1b[3H\x1b[9BX", "\x1b[3;3H\x1b[EX\x1b[2FY\x1b[4dZ\x1bEW\x1bDV",
		"\x1b[31mab\x1b7\x1b[m\x1b[4Hc\x1b8d", lines + "\x1b[?1049hALT", lines + "\x1b[?1049h\x1b[HALT\x1b[?1049lX", "\x1b#8",
		"\x1b[1;2;3;4;5;7;8;9ma\x1b[22;23mb\x1b[24;25mc\x1b[27;28md\x1b[29me", "\x1b[4:3;58;5;9ma\x1b[4:0mb\x1b[21mc",
		"\x1b[38;2;1;2;3;48;5;200ma\x1b[38:2::4:5:6mb\x1b[48:2:7:8:9;1mc\x1b[39;49md\x1b[91;102me", "a\x1b[1\x18b\x1b[3\r1mc",
	} {
		s := New(12, 5)
		feed(s, input)
		m.write([]byte("\x1b[?1049l\x1bc" + input))
		if d := m.differs(s); d != "" {
			t.Errorf("%q: %s", input, d)
		}
	}
}
