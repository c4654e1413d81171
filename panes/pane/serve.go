package pane

import (
	"bytes"
	"fmt"
	"net"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/async"
	"github.com/wavedeck/wavedeck/internal/socket"
)

func (p *Pane) accept() {
	socket.Accept(p.listener, func(c *net.UnixConn) { p.serving.Go(func() { p.serve(newConn(c)) }) })
}

func (p *Pane) serve(c *conn) {
	v := &viewer{conn: c, wake: make(chan struct{}, 1)}
	defer c.Close()
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return
	}
	p.viewers[v] = struct{}{}
	p.mu.Unlock()
	defer p.leave(v)

	requests := readRecords(c)
	kind, theirVersion, err := requests.next()
	if err != nil || kind != kindHello {
		return
	}
	if !bytes.Equal(theirVersion, []byte{version}) {
		v.refuse(apperr.Errorf("the pane speaks protocol %d, and this wavedeck does not", version).
			WithHint("stop and resume the worker, or use the wavedeck that started it"))
		return
	}
	for {
		kind, body, err := requests.next()
		if err != nil {
			return
		}
		if err := p.handle(v, kind, body); err != nil {
			v.refuse(err)
			return
		}
	}
}

func (p *Pane) handle(v *viewer, kind byte, body []byte) error {
	switch kind {
	case kindPoke:
		async.Notify(p.poked)
	case kindInput:
		return p.input(body)
	case kindRead:
		var copied bytes.Buffer
		p.mu.Lock()
		p.catchUp()
		_ = writeCopy(&copied, p.screen, bytes.Equal(body, []byte{1}))
		p.mu.Unlock()
		_, err := v.conn.Write(appendRecord(copied.Bytes(), kindEnd, nil))
		return err
	case kindWatch:
		p.join(v, watching, decodeSize(body))
	case kindAttend:
		p.attend(v)
	case kindBackground:
		if len(body) == len(rgb{}) {
			p.setBackground(rgb(body))
		}
	case kindAttach:
		p.attend(v)
		p.join(v, attached, decodeSize(body))
	case kindNext:
		p.next(v)
	default:
		return fmt.Errorf("the pane knows no request %q", kind)
	}
	return nil
}

// join gives a connection its role, or a viewer its new size.
func (p *Pane) join(v *viewer, r role, s size) {
	p.mu.Lock()
	defer p.mu.Unlock()
	v.lastCopy = p.screen.LastCopy().Number
	if v.role == noRole {
		v.role = r
		v.asked = r == attached
		p.serving.Go(func() { p.feed(v) })
	}
	v.size = s
	v.relayed = false
	if p.program != nil {
		p.program.stopBatching()
	}
	p.fit()
	v.markStale()
}

func (p *Pane) leave(v *viewer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.viewers, v)
	close(v.wake)
	if v.attending {
		async.Notify(p.attendance)
	}
	if v.role != noRole {
		p.fit()
	}
}

// refuse says why the connection is about to be closed. It gives up on a client that does not read.
func (v *viewer) refuse(why error) {
	_ = v.conn.SetWriteDeadline(time.Now().Add(time.Second))
	_, _ = v.conn.Write(appendRecord(nil, kindRefusal, []byte(apperr.Text(why))))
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
	async.Notify(p.attendance)
}
