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
	// typingPause is how long a person must have stopped typing a message before their keys go to a request.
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
	case len(c.requests) > 0 && time.Since(p.typedAt) >= typingPause:
		if r := c.requests[0]; is("\r") {
			c.choose(r)
		} else {
			r.reply.Press(k)
		}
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

// choose takes what was typed at a request as its answer. A key alone is none, since it may be part of a word.
func (c *client) choose(r *request) {
	reply := strings.ToLower(strings.TrimSpace(string(r.reply.Text)))
	number, _ := strconv.Atoi(reply)
	allow := r.option(sdk.PermissionOptionKindAllowOnce)
	var option *sdk.PermissionOption
	switch {
	case (reply == "y" || reply == "yes") && allow != nil:
		option = allow
	case reply == "n" || reply == "no":
		option = r.option(sdk.PermissionOptionKindRejectOnce)
	case number >= 1 && number <= len(r.choices()):
		option = &r.Options[number-1]
	default:
		c.keepReply(r)
		return
	}
	r.reply = chat.Editor{}
	c.answer(r, option)
}

// keepReply moves words that answer no request to the prompt, as they were probably meant for a message.
func (c *client) keepReply(r *request) {
	c.person.line.Press(chat.Key{Text: string(r.reply.Text), Paste: true})
	r.reply = chat.Editor{}
}
