package cmd

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes"
)

// An app is one call of the command line.
type app struct {
	json    bool
	repo    string
	doc     document // what the verb has to say, with or without an error
	printed bool
}

// A document is a struct that is a verb's JSON, and prints itself for people. It need not make its text safe.
type document interface{ print(w io.Writer) }

type textDoc struct {
	Text string `json:"text"`
}

func (d textDoc) print(w io.Writer) {
	if d.Text != "" {
		fmt.Fprintln(w, strings.TrimSuffix(d.Text, "\n"))
	}
}

type runner = func(*cobra.Command, []string) error

func (a *app) withDeck(verb func(ctx context.Context, d *panes.Deck, args []string) error) runner {
	return func(c *cobra.Command, args []string) error {
		d, err := panes.Open(context.TODO(), a.repo)
		if err != nil {
			return err
		}
		d.Warn = warn
		if atTerminal(os.Stdin) && atTerminal(os.Stderr) {
			d.Ask = ask
		}
		return verb(c.Context(), d, args)
	}
}

// withWorker is withDeck for a verb whose first argument names a worker.
func (a *app) withWorker(verb func(ctx context.Context, d *panes.Deck, w *ledger.Worker, rest []string) error) runner {
	return a.withDeck(func(ctx context.Context, d *panes.Deck, args []string) error {
		w, err := d.Ledger.Find(args[0])
		if err != nil {
			return err
		}
		return verb(ctx, d, w, args[1:])
	})
}

func atTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func warn(line string) { fmt.Fprintln(os.Stderr, text.EscapeLines(line)) }

var answers = sync.OnceValue(func() *bufio.Reader { return bufio.NewReader(os.Stdin) })

func ask(question string) (string, error) {
	fmt.Fprint(os.Stderr, text.EscapeLines(question))
	return answers().ReadString('\n')
}

// message reads a verb's TEXT: its remaining arguments, or stdin for "-".
func message(args []string) (string, error) {
	if len(args) == 1 && args[0] == "-" {
		return text.Read(os.Stdin, text.MaxMessage, "a message")
	}
	return strings.Join(args, " "), nil
}

// finish prints the verb's document, unless it has already, and its error.
func (a *app) finish(err error) int {
	if !a.printed {
		if failed := a.print(err); err == nil {
			err = failed
		}
	}
	if err != nil {
		warn("wavedeck: " + apperr.Text(err))
	}
	return exitCode(err)
}

// print writes the document in one piece. This is the one way to stdout, so no text reaches a terminal raw.
func (a *app) print(err error) error {
	a.printed = true
	var out bytes.Buffer
	if !a.json {
		if a.doc != nil {
			a.doc.print(&out)
		}
		_, err := io.WriteString(os.Stdout, text.EscapeLines(out.String()))
		return err
	}
	status := struct {
		ExitCode int     `json:"exit_code"`
		Error    *string `json:"error"`
	}{ExitCode: exitCode(err)}
	if err != nil {
		status.Error = new(apperr.Text(err))
	}
	// The two structs make one object.
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(status); err != nil {
		return err
	}
	if a.doc != nil {
		out.Truncate(out.Len() - len("}\n"))
		seam := out.Len()
		if err := encoder.Encode(a.doc); err != nil {
			return err
		}
		out.Bytes()[seam] = ','
	}
	_, err = out.WriteTo(os.Stdout)
	return err
}
