// Package scripted is an agent with no model, for the demo and the tests. It
// speaks OSC 7501 and bracketed paste, keeps a transcript, and carries out the
// lines of its latest message that have these forms, in order:
//
//	RUN: command     run it with sh
//	SAY: text        answer
//	SLEEP: seconds   work for that long
//	THINK: seconds   the same, but Esc then puts the message back on the line, as in Claude Code
//	ASK: text        ask permission: y or Enter goes on, n or Esc ends the turn
//	FAIL: text       end the turn in the error state
//	TOKENS: count    record that it used that many
//	EXIT: code       exit
//	NEXT: line       keep the line for the next message that has none of its own
//
// "NEXT: NEXT: RUN: …" is thus for the message after that. Kept lines survive a resume.
//
// Ctrl+R at the prompt opens a search that takes every key until Esc, while the status stays idle.
package scripted

import (
	"flag"
	"fmt"
	"strconv"
	"strings"
	"time"
)

type options struct {
	session, transcript string
	resume              bool

	// The rest misbehave as real agents do, for tests.
	ignore, unread time.Duration
	idle           bool
	dropEnter      bool
	dialog         string
	unknown        bool
	exit           string
	passOver       string
	otherwise      string
	log            string
}

func parseOptions(args []string) (options, error) {
	var o options
	duration := func(into *time.Duration) func(string) error {
		return func(s string) (err error) { *into, err = seconds(s); return err }
	}
	f := flag.NewFlagSet("wavedeck _agent", flag.ContinueOnError)
	f.StringVar(&o.session, "session", "", "the conversation's `id`")
	f.StringVar(&o.transcript, "transcript", "", "keep the conversation in this `file`")
	f.BoolVar(&o.resume, "resume", false, "continue the conversation in the transcript")
	f.Func("ignore", "discard input and report no status for the first `seconds`", duration(&o.ignore))
	f.BoolVar(&o.idle, "idle", false, "with --ignore, report idle all the same")
	f.Func("unread", "report idle, but leave input unread for the first `seconds`", duration(&o.unread))
	f.BoolVar(&o.dropEnter, "drop-enter", false, "drop the first Enter that would submit a message")
	f.StringVar(&o.dialog, "dialog", "", "start at a dialog that asks this `question`")
	f.BoolVar(&o.unknown, "unknown", false, "start at a screen with no status, until a key is pressed")
	f.StringVar(&o.exit, "exit", "", "print these last `words` and exit 1")
	f.StringVar(&o.passOver, "pass-over", "", "spend no NEXT lines on a message that contains this `text`")
	f.StringVar(&o.otherwise, "otherwise", "", "carry out this `line` for a message that calls for nothing else")
	f.StringVar(&o.log, "log", "", "append {event, text} lines to this `file`: start, resume, message, dialog-input, ignored")
	if err := f.Parse(args); err != nil {
		return o, err
	}
	if f.NArg() > 0 {
		err := fmt.Errorf("unexpected argument %q", f.Arg(0))
		fmt.Fprintln(f.Output(), err)
		return o, err
	}
	return o, nil
}

// seconds reads "1.5" or "1.5s".
func seconds(s string) (time.Duration, error) {
	if _, err := strconv.ParseFloat(s, 64); err == nil {
		s += "s"
	}
	return time.ParseDuration(strings.TrimSpace(s))
}
