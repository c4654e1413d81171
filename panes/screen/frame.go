package screen

import (
	"encoding/binary"
	"errors"
	"strings"
)

// Cursor is a position counted from 0.
type Cursor struct {
	X, Y    int
	Visible bool
}

// Frame is the visible screen, ready to print.
type Frame struct {
	Cols, Rows int      // of the screen, not of the crop
	Cursor     Cursor   // within Lines
	Left, Top  int      // the screen's cell at which the crop begins
	Lines      []string // text and SGR only; each begins and ends in the default style
}

// Frame returns exactly h lines of exactly w cells. A larger screen is cropped
// to the end of its text, or around the cursor if that would be out of view.
// A w or h of 0 means the screen's own.
func (s *Screen) Frame(w, h int) Frame {
	if w <= 0 {
		w = s.cols
	}
	if h <= 0 {
		h = s.rows
	}
	w, h = min(w, maxSize), min(h, maxSize)
	f := Frame{Cols: s.cols, Rows: s.rows, Top: max(0, usedRows(s.grid, s.y)-h)}
	if s.y < f.Top {
		f.Top = max(0, s.y-h/2)
	}
	x := min(s.x, s.cols-1)
	if !s.cursorHidden {
		f.Left = max(0, x-w+1)
	}
	f.Cursor = Cursor{min(x-f.Left, w-1), s.y - f.Top, !s.cursorHidden}

	b := s.scratch[:0]
	for y := f.Top; y < f.Top+h; y++ {
		var cells []cell
		if y < s.rows {
			cells = s.grid[y].cells
		}
		cells = cells[min(f.Left, len(cells)):min(f.Left+w, len(cells))]
		pad := w
		if len(cells) > 0 && cells[0].r == tail {
			// The crop cuts a wide character in two.
			b = append(b, ' ')
			cells = cells[1:]
			pad--
		}
		if n := len(cells); n > 0 && cells[n-1].r&wide != 0 {
			cells = cells[:n-1]
		}
		b = s.appendStyled(b, cells)
		const spaces = "                                "
		for pad -= len(cells); pad > 0; pad -= len(spaces) {
			b = append(b, spaces[:min(pad, len(spaces))]...)
		}
		b = append(b, '\n')
	}
	s.scratch = b
	f.Lines = strings.Split(string(b[:len(b)-1]), "\n")
	return f
}

func (f *Frame) numbers() [6]*int {
	return [...]*int{&f.Cols, &f.Rows, &f.Left, &f.Top, &f.Cursor.X, &f.Cursor.Y}
}

// AppendBinary encodes the frame for a socket. It never fails.
func (f Frame) AppendBinary(b []byte) ([]byte, error) {
	for _, n := range f.numbers() {
		b = binary.BigEndian.AppendUint16(b, uint16(*n))
	}
	if f.Cursor.Visible {
		b = append(b, 1)
	} else {
		b = append(b, 0)
	}
	for _, line := range f.Lines {
		b = append(append(b, line...), '\n')
	}
	return b, nil
}

// UnmarshalBinary decodes what AppendBinary made, and keeps no part of b.
func (f *Frame) UnmarshalBinary(b []byte) error {
	const header = 13
	if len(b) < header || (len(b) > header && b[len(b)-1] != '\n') {
		return errors.New("a screen frame is cut short")
	}
	for i, n := range f.numbers() {
		*n = int(binary.BigEndian.Uint16(b[2*i:]))
	}
	f.Cursor.Visible, f.Lines = b[header-1] == 1, nil
	if len(b) > header {
		f.Lines = strings.Split(string(b[header:len(b)-1]), "\n")
	}
	return nil
}
