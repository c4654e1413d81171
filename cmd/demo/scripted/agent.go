package scripted

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/panes/chat"
	"golang.org/x/term"
)

// agent is owned by one goroutine, the loop in run.
type agent struct {
	options
	view   chat.View
	line   chat.Editor
	script script

	ignoring  bool   // within --ignore
	searching bool   // after Ctrl+R
	question  string // the open dialog's
	queue     []string
	turn      *turn
	frame     int

	code *int // set to end the loop
	err  error
}

// Main runs the agent on this terminal and returns its exit code.
func Main(args []string) int {
	o, err := parseOptions(args)
	if errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return 2
	}
	if o.exit != "" {
		fmt.Fprintln(os.Stderr, o.exit)
		return 1
	}
	a := &agent{options: o, script: script{passOver: o.passOver, otherwise: o.otherwise}, ignoring: o.ignore > 0, question: o.dialog}
	a.view = chat.View{Name: "scripted agent", About: "no model: it follows a script"}
	code, err := a.onTerminal()
	if err != nil {
		fmt.Fprintln(os.Stderr, "scripted agent:", err)
		return 1
	}
	return code
}

func (a *agent) onTerminal() (code int, err error) {
	started := "start"
	if a.resume {
		started = "resume"
		if a.view.Entries, err = readTranscript(a.transcript); err != nil {
			return 0, err
		}
		for _, e := range a.view.Entries {
			if e.Role == "user" {
				a.script.take(e.Text)
			}
		}
	}
	cooked, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return 0, fmt.Errorf("needs a terminal: %w", err)
	}
	defer term.Restore(int(os.Stdin.Fd()), cooked) //nolint:errcheck // the terminal may be gone
	os.Stdout.WriteString("\x1b[?2004h")
	a.record(started, a.session)
	a.run()
	chat.Report("clear", "")
	a.view.Notice()
	os.Stdout.WriteString("\x1b[?2004l\x1b[?25h")
	return *a.code, a.err
}

func (a *agent) run() {
	input, resized := make(chan []byte), make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	go readInput(input, a.unread)
	a.view.Resize()
	a.greet()

	var pending []byte
	var loneEsc, tick <-chan time.Time
	for ignoreEnds := time.After(a.ignore); a.code == nil; {
		var stepDone <-chan string
		if a.turn != nil && a.question == "" {
			stepDone = a.turn.done
			if tick == nil {
				tick = time.After(100 * time.Millisecond)
			}
		}
		select {
		case b, open := <-input:
			if !open {
				a.quit(0)
			}
			pending = a.receive(pending, b)
			loneEsc = nil
			if string(pending) == chat.Esc {
				loneEsc = time.After(50 * time.Millisecond)
			} else if len(pending) > 0 {
				continue // in the middle of a paste
			}
		case <-loneEsc:
			pending = nil
			a.press(chat.Key{Text: chat.Esc})
		case <-ignoreEnds:
			if a.ignoring {
				a.ignoring = false
				a.greet()
			}
		case output := <-stepDone:
			a.add("result", output)
			a.advance()
		case <-tick:
			tick = nil
			a.frame++
		case <-resized:
			a.view.Resize()
		}
		a.draw()
	}
	if a.turn != nil {
		a.turn.cancel()
	}
}

func readInput(input chan<- []byte, after time.Duration) {
	defer close(input)
	time.Sleep(after)
	for buf := make([]byte, 64<<10); ; {
		n, err := os.Stdin.Read(buf)
		if err != nil {
			return
		}
		input <- append([]byte(nil), buf[:n]...)
	}
}

// greet shows and reports where the agent stands before its first turn.
func (a *agent) greet() {
	a.draw()
	switch {
	case a.unknown, a.ignoring && !a.idle: // it reports no status yet
	case a.question != "":
		chat.Report("blocked:kind=permission", a.question)
	default:
		chat.Report("idle", "")
	}
}

func (a *agent) draw() {
	switch {
	case a.unknown:
		a.view.Notice("What's new in this version", "Press any key to go on")
	case a.ignoring && !a.idle:
		a.view.Notice("Starting…")
	case a.question != "":
		a.view.Dialog(a.question)
	case a.searching:
		a.view.Notice("Search the history:")
	case a.turn != nil:
		a.view.Prompt(chat.Spinner(a.frame), a.line)
	default:
		a.view.Prompt("", a.line)
	}
}

// receive handles the keys that b completes, and returns what is left over.
func (a *agent) receive(pending, b []byte) []byte {
	if a.ignoring {
		a.record("ignored", string(b))
		return nil
	}
	for pending = append(pending, b...); a.code == nil; {
		k, n := chat.NextKey(pending)
		if n == 0 {
			break
		}
		pending = pending[n:]
		a.press(k)
	}
	return pending
}

func (a *agent) press(k chat.Key) {
	is := func(s string) bool { return !k.Paste && strings.EqualFold(k.Text, s) }
	interrupts := is(chat.Esc) || (is("\x03") && len(a.line.Text) == 0)
	if a.unknown || a.searching || a.question != "" {
		raw := k.Text
		if k.Paste {
			raw = chat.PasteStart + raw + chat.PasteEnd
		}
		a.record("dialog-input", raw)
	}
	switch {
	case a.unknown:
		a.unknown = false
		a.greet()
	case a.question != "":
		if yes := is("y") || is("\r"); yes || is("n") || is(chat.Esc) {
			a.answer(yes)
		}
	case a.searching:
		a.searching = !is(chat.Esc)
	case is("\x12") && a.turn == nil:
		a.searching = true
	case is("\r"):
		a.submit()
	case a.turn != nil && interrupts:
		a.interrupt()
	case is("\x04") && len(a.line.Text) == 0:
		a.quit(0)
	default:
		a.line.Press(k)
	}
}

func (a *agent) quit(code int) { a.code = &code }

func (a *agent) check(err error) {
	if err != nil && a.err == nil {
		a.err = err
		a.quit(1)
	}
}

func (a *agent) record(event, text string) {
	a.check(appendLine(a.log, struct {
		Event string `json:"event"`
		Text  string `json:"text"`
	}{event, text}))
}

func (a *agent) add(role, text string) {
	if text != "" {
		a.view.Entries = append(a.view.Entries, chat.Entry{Role: role, Text: text})
		a.check(appendLine(a.transcript, chat.Entry{Role: role, Text: text}))
	}
}
