package acp

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/wavedeck/wavedeck/panes/chat"
)

const (
	// loneEsc is how long an Esc waits for the rest of a sequence.
	loneEsc = 50 * time.Millisecond
	// typingPause is how long a person must have stopped typing a message before a key answers a request.
	typingPause = time.Second
)

// A person is whoever types in the pane. That may be the host.
type person struct {
	line    chat.Editor
	typedAt time.Time // when a key last went to the line
}

// readKeys runs beside the loop.
func (c *client) readKeys() {
	chunks := make(chan []byte)
	go func() {
		defer close(chunks)
		for buf := make([]byte, 64<<10); ; {
			n, err := os.Stdin.Read(buf)
			if err != nil {
				return
			}
			chunks <- bytes.Clone(buf[:n])
		}
	}()
	for pending := []byte(nil); ; {
		var escIsAlone <-chan time.Time
		if string(pending) == chat.Esc {
			escIsAlone = time.After(loneEsc)
		}
		var keys []chat.Key
		select {
		case <-escIsAlone:
			keys, pending = []chat.Key{{Text: chat.Esc}}, nil
		case chunk, open := <-chunks:
			if !open {
				c.do(func() { c.fail(errQuit) })
				return
			}
			pending = append(pending, chunk...)
			for key, n := chat.NextKey(pending); n > 0; key, n = chat.NextKey(pending) {
				keys, pending = append(keys, key), pending[n:]
			}
		}
		c.do(func() {
			for _, key := range keys {
				c.press(key)
			}
			c.draw()
		})
	}
}

func (c *client) press(k chat.Key) {
	p := &c.person
	is := func(s string) bool { return !k.Paste && k.Text == s }
	isEmpty := len(p.line.Text) == 0
	switch {
	case c.turn != nil && (is(chat.Esc) || is("\x03") && isEmpty):
		c.interrupt()
	case len(c.requests) > 0 && !k.Paste && time.Since(p.typedAt) >= typingPause:
		c.choose(c.requests[0], k.Text)
	case !c.isReady:
	case is("\r"):
		if message := string(p.line.Text); strings.TrimSpace(message) != "" && len(c.requests) == 0 {
			*p = person{}
			c.queue = append(c.queue, message)
			c.beginTurn()
		}
	case is("\x04") && isEmpty:
		c.fail(errQuit)
	default:
		p.line.Press(k)
		p.typedAt = time.Now()
	}
}

// choose takes a key as the answer to a request. Enter is none, so that the end of a message cannot be one.
func (c *client) choose(r *request, key string) {
	number, _ := strconv.Atoi(key)
	switch allow := r.option(sdk.PermissionOptionKindAllowOnce); {
	case strings.EqualFold(key, "y") && allow != nil:
		c.answer(r, allow)
	case strings.EqualFold(key, "n"):
		c.answer(r, r.option(sdk.PermissionOptionKindRejectOnce))
	case number >= 1 && number <= len(r.choices()):
		c.answer(r, &r.Options[number-1])
	}
}
