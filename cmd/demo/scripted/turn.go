package scripted

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/panes/chat"
)

// turn is the rest of one message's steps.
type turn struct {
	message  string
	thinking bool // the step that is running is a THINK
	steps    []step
	done     chan string // the output of the step that is running
	ctx      context.Context
	cancel   context.CancelFunc
}

func (a *agent) submit() {
	message := string(a.line.Text)
	switch {
	case strings.TrimSpace(message) == "":
	case a.dropEnter:
		a.dropEnter = false
	default:
		a.line = chat.Editor{}
		a.queue = append(a.queue, message)
		a.record("message", message)
		a.beginTurn()
	}
}

func (a *agent) beginTurn() {
	if a.turn != nil || len(a.queue) == 0 {
		return
	}
	message := a.queue[0]
	a.queue = a.queue[1:]
	a.add("user", message)
	chat.Report("working", "")
	a.turn = &turn{message: message, steps: a.script.take(message), done: make(chan string, 1)}
	a.turn.ctx, a.turn.cancel = context.WithCancel(context.Background())
	if len(a.turn.steps) == 0 {
		a.add("assistant", "My script has nothing for that. Try a line such as RUN: ls")
	}
	a.advance()
}

// advance carries out steps up to the first that takes time.
func (a *agent) advance() {
	t := a.turn
	for len(t.steps) > 0 {
		s := t.steps[0]
		t.steps = t.steps[1:]
		t.thinking = s.verb == "THINK"
		switch s.verb {
		case "SAY":
			a.add("assistant", s.arg)
			continue
		case "TOKENS":
			if err := a.spend(s.arg); err != nil {
				a.fail("TOKENS: " + err.Error())
				return
			}
			continue
		case "RUN":
			a.add("tool", s.arg)
			go func() { t.done <- shell(t.ctx, s.arg) }()
		case "SLEEP", "THINK":
			d, err := seconds(s.arg)
			if err != nil {
				a.fail(s.verb + ": " + err.Error())
				return
			}
			time.AfterFunc(d, func() { t.done <- "" })
		case "ASK":
			a.question = s.arg + " " // not empty, whatever was asked
			chat.Report("blocked:kind=permission", s.arg)
		case "FAIL":
			a.fail(s.arg)
		case "EXIT":
			code, err := strconv.Atoi(s.arg)
			if err != nil {
				a.fail("EXIT: " + err.Error())
				return
			}
			a.quit(code)
		}
		return
	}
	a.endTurn("done", "")
}

func (a *agent) answer(yes bool) {
	a.question = ""
	switch {
	case a.turn == nil && yes:
		a.greet()
	case a.turn == nil:
		a.quit(1)
	case yes:
		chat.Report("working", "")
		a.advance()
	default:
		a.add("error", "Permission denied.")
		a.endTurn("done", "")
	}
}

func (a *agent) interrupt() {
	if a.turn.thinking {
		a.line.Press(chat.Key{Text: a.turn.message, Paste: true})
	}
	a.add("error", "Interrupted.")
	a.endTurn("idle", "")
}

func (a *agent) fail(why string) {
	a.add("error", why)
	a.endTurn("error", why)
}

// endTurn draws before it reports, so that whoever sees the state sees the answer.
func (a *agent) endTurn(state, msg string) {
	a.turn.cancel()
	a.turn = nil
	a.draw()
	chat.Report(state, msg)
	a.beginTurn()
}

// spend records in the transcript that a number of tokens were used.
func (a *agent) spend(count string) error {
	tokens, err := strconv.ParseUint(count, 10, 32)
	if err != nil {
		return err
	}
	return appendLine(a.transcript, struct {
		Tokens uint64 `json:"tokens"`
	}{tokens})
}
