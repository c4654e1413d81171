package pane

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

func (p *Pane) accept() {
	for {
		conn, err := p.listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(100 * time.Millisecond) // Out of descriptors, until a client leaves.
			continue
		}
		p.serving.Go(func() { p.serve(newLink(conn)) })
	}
}

func (p *Pane) serve(conn *link) {
	defer conn.Close()
	v := &viewer{conn: conn, wake: make(chan struct{}, 1)}
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return
	}
	p.viewers[v] = struct{}{}
	p.mu.Unlock()
	defer p.leave(v)

	requests := readRecords(conn)
	if kind, body, err := requests.next(); err != nil || kind != kindHello {
		return
	} else if !bytes.Equal(body, []byte{version}) {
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
		nudge(p.poked)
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
	case kindAttach:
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
	if v.role == passing {
		v.role, v.asked = r, r == attached
		p.serving.Go(func() { p.feed(v) })
	}
	v.size, v.relayed = s, false
	if p.program != nil {
		p.program.rouse()
	}
	p.fit()
	v.outdate()
}

func (p *Pane) leave(v *viewer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.viewers, v)
	close(v.wake)
	if v.role != passing {
		p.fit()
	}
}

func (v *viewer) refuse(why error) {
	_ = v.conn.SetWriteDeadline(time.Now().Add(time.Second))
	_, _ = v.conn.Write(appendRecord(nil, kindRefusal, []byte(why.Error())))
}
