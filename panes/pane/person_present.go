package pane

import (
	"io"
)

// Attend says that a person is at the pane, until the result is closed or this process ends. It is for a viewer that
// sends keys through a Tile. An attached terminal counts without it.
func (a Address) Attend() (io.Closer, error) {
	c, err := dial(a.Socket, kindAttend, nil)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Attended reports whether a person is at the pane.
func (p *Pane) Attended() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for v := range p.viewers {
		if v.attending {
			return true
		}
	}
	return false
}

// AttendanceChanged gets a value when a person comes or leaves. Changes coalesce.
func (p *Pane) AttendanceChanged() <-chan struct{} { return p.attendance }

func (p *Pane) attend(v *viewer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	v.attending = true
	notify(p.attendance)
}
