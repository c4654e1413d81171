// Package acp drives an agent through the Agent Client Protocol, version 1. Its client is the program in the worker's
// pane, and the agent is that program's child. So the two share a sandbox and a machine, and the host treats the client
// as any agent that reports its state. All that the agent sends is shown as text.
package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"golang.org/x/term"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/chat"
)

const (
	// slowStart is how long the screen stays blank for an agent that does not answer. A host takes a blank screen
	// for a start, and any other that it does not know for a stall.
	slowStart = time.Minute
	drawEvery = 50 * time.Millisecond
)

// A client is owned by the loop in run. Other goroutines send it functions to call.
type client struct {
	agents.ACP
	agent  *process
	events chan func()
	view   chat.View
	person person

	session  sdk.SessionId
	isReady  bool   // the session is open
	isSlow   bool   // it was not open after slowStart
	replayed string // the user's messages, as the agent repeated them when it loaded the session
	recap    string // what the agent has lost of the conversation; it goes before the next message
	queue    []string
	turn     *turn
	requests []*request // the first is on the screen
	totals   agents.Usage
	strays   int // lines that were not ACP, since the last turn began

	err error // set to end the loop
}

// Main runs the client on this terminal until the agent ends. The arguments are an agents.ACP and the agent's command.
func Main(args []string) error {
	c := &client{events: make(chan func())}
	if err := json.Unmarshal([]byte(args[0]), &c.ACP); err != nil {
		return err
	}
	c.view = chat.View{Name: c.Name, About: "through the Agent Client Protocol"}
	cooked, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return err
	}
	defer term.Restore(int(os.Stdin.Fd()), cooked) //nolint:errcheck // the terminal may be gone
	if c.agent, err = start(args[1:], c); err != nil {
		return fmt.Errorf("starting %s: %w", c.Name, err)
	}
	defer c.agent.end()
	os.Stdout.WriteString("\x1b[?2004h")
	c.run(time.After(slowStart))
	if c.turn != nil {
		c.endMessage()
	}
	chat.Report("clear", "")
	c.view.Notice()
	os.Stdout.WriteString("\x1b[?2004l\x1b[?25h")
	if errors.Is(c.err, errQuit) {
		return nil
	}
	fmt.Printf("\x1b]2;%s\a", text.Escape(c.err.Error())) // for Profile.LastWords
	return c.err
}

var errQuit = errors.New("quit")

func (c *client) run(slow <-chan time.Time) {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGWINCH, syscall.SIGTERM, syscall.SIGHUP)
	c.view.Resize()
	go c.readKeys()
	go c.open(context.Background())
	silence := time.Tick(longSilence / 10)
	var redraw <-chan time.Time
	for c.err == nil {
		select {
		case event := <-c.events:
			event()
		case s := <-signals:
			if s != syscall.SIGWINCH {
				c.fail(errQuit)
			}
			c.view.Resize()
		case <-slow:
			if !c.isReady {
				c.isSlow = true
				c.show("error", fmt.Sprintf("%s has not opened an ACP session in a minute%s", c.Name, c.agent.lastWords()))
			}
		case <-silence:
			c.checkSilence()
		case <-redraw:
			redraw = nil
			c.draw()
			continue
		}
		if redraw == nil {
			redraw = time.After(drawEvery)
		}
	}
}

// do has the loop call f, and returns when it has.
func (c *client) do(f func()) {
	done := make(chan struct{})
	c.events <- func() { f(); close(done) }
	<-done
}

func (c *client) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *client) draw() {
	switch {
	case len(c.requests) > 0:
		r := c.requests[0]
		c.view.Choice(r.question, r.choices(), r.reply)
	case c.turn != nil && len(c.queue) > 0:
		c.view.Prompt(chat.Spinner(0)+"  "+text.Count(len(c.queue), "message")+" queued", c.person.line)
	case c.turn != nil:
		c.view.Prompt(chat.Spinner(0), c.person.line)
	case c.isReady:
		c.view.Prompt("", c.person.line)
	case c.isSlow:
		c.view.Notice()
	}
}

// report draws first, so that whoever sees the state sees what led to it.
func (c *client) report(state, detail string) {
	c.draw()
	chat.Report(state, text.Clip(detail, 400))
}

// show adds a step to the screen alone.
func (c *client) show(role, words string) {
	c.view.Entries = append(c.view.Entries, chat.Entry{Role: role, Text: words})
}

// add adds a step to the screen and to the transcript.
func (c *client) add(role, words string) {
	if words != "" {
		c.show(role, words)
		c.save(agents.ACPRecord{Role: role, Text: words})
	}
}

// save appends to the transcript. It is the only record of the session's id, so a failure ends the client.
func (c *client) save(record agents.ACPRecord) {
	if err := record.AppendTo(c.Transcript); err != nil {
		c.fail(fmt.Errorf("saving the conversation: %w", err))
	}
}

// stray shows the first few lines of the agent's output that are not ACP. Some agents print a banner, or log there.
func (c *client) stray(line string) {
	if c.strays++; c.strays <= 3 {
		c.show("error", c.Name+" printed text that is not ACP: "+text.QuoteShort(line))
	}
}
