package tui

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

var tooManyLines = strings.Repeat("\tline\n", maxAreaLines+1)

func TestAPasteKeepsItsLineBreaks(t *testing.T) {
	area := newTextArea("")
	if err := area.input(tea.PasteMsg{Content: "a\r\nb\rc"}); err != nil || area.text() != "a\nb\nc" {
		t.Errorf("got %q, %v", area.text(), err)
	}
}

func TestAPasteThatDoesNotFitIsRefusedWhole(t *testing.T) {
	area := newTextArea("")
	area.load("kept")
	if err := area.input(tea.PasteMsg{Content: tooManyLines}); err == nil || area.text() != "kept" {
		t.Errorf("the area has %d bytes, and the error is %v", len(area.text()), err)
	}
}

func TestALongTextFromTheEditorIsNotCut(t *testing.T) {
	t.Parallel()
	area := newTextArea("")
	area.load(tooManyLines)
	if err := area.input(tea.KeyPressMsg{Code: 'x', Text: "x"}); err == nil || area.text() != tooManyLines {
		t.Errorf("the area has %d bytes, and the error is %v", len(area.text()), err)
	}
}

func TestHighlightKeepsTheText(t *testing.T) {
	line := "\x1b[31mRed 世界 red\x1b[m, RED"
	got := highlight(line, "red")
	if ansi.Strip(got) != ansi.Strip(line) || strings.Count(got, reverse.sequence()) != 3 {
		t.Errorf("got %q", got)
	}
}

func TestDefaultTextOnADarkBackgroundIsLightened(t *testing.T) {
	const dark, light, red = "\x1b[48;2;30;30;30m", "\x1b[48;5;255m", "\x1b[31m"
	lines := []string{"a" + dark + "b" + red + "c" + defaultText + "d" + light + "e"}
	fixContrast(lines)
	want := "a" + dark + lightText + "b" + red + "c" + defaultText + lightText + "d" + light + defaultText + "e"
	if lines[0] != want {
		t.Errorf("got %q", lines[0])
	}
}
