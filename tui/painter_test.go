package tui

import (
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/panes/screen"
)

// emulated is a terminal that counts what it is sent.
type emulated struct {
	terminal
	screen *screen.Screen
	got    int
}

func (e *emulated) Write(b []byte) (int, error) { e.got += len(b); return e.screen.Write(b) }

func TestThePainterKeepsTheTerminalEqualToTheFrame(t *testing.T) {
	e := &emulated{screen: screen.New(120, 30)}
	p := &painter{terminal: e}
	p.paint(block{lines: []string{"early"}}, colorprofile.TrueColor)
	if e.got > 0 {
		t.Fatal("painted before the alternate screen")
	}
	_, _ = p.Write([]byte(ansi.SetModeAltScreenSaveCursor))

	for name, enter := range views {
		m := newTestModel(sampleWave())
		frameAt(m, 120, 30)
		enter(m)
		want := strings.Split(ansi.Strip(frameAt(m, 120, 30)), "\n")
		frame := m.drawFrame()
		check := func(when string) {
			got := e.screen.Frame(0, 0)
			if !slices.Equal(strings.Split(ansi.Strip(strings.Join(got.Lines, "\n")), "\n"), want) {
				t.Fatalf("%s, %s:\n%s", name, when, e.screen.Text())
			}
			var cursor *tea.Cursor
			if got.Cursor.Visible {
				cursor = tea.NewCursor(got.Cursor.X, got.Cursor.Y)
			}
			if !sameCursor(cursor, frame.cursor) {
				t.Errorf("%s, %s: the cursor is %+v", name, when, got.Cursor)
			}
		}
		p.paint(frame, colorprofile.ANSI256)
		check("over the last view")
		before := e.got
		if p.paint(m.drawFrame(), colorprofile.ANSI256); e.got != before {
			t.Errorf("%s: an equal frame cost %d bytes", name, e.got-before)
		}
		_, _ = p.Write([]byte(ansi.EraseEntireScreen))
		check("after a clear")
	}

	_, _ = p.Write([]byte(ansi.ResetModeAltScreenSaveCursor))
	if p.paint(block{lines: []string{"late"}}, colorprofile.TrueColor); strings.TrimSpace(e.screen.Text()) != "" {
		t.Errorf("painted on the shell's screen:\n%s", e.screen.Text())
	}
}
