package cli

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/wavedeck/wavedeck/cmd/api"
	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

// call gives a request this process's folder, environment and streams.
func (c *cli) call() *api.Call {
	call := &api.Call{
		Session:  app.Session{RepoPath: c.repo, WorkDir: ".", Getenv: os.Getenv, Notify: c.stderr.notify},
		Stdin:    os.Stdin,
		Exec:     workspace.Become,
		ForText:  !c.json,
		Deliver:  func(doc api.Document) error { return c.print(doc, nil) },
		Progress: c.stderr.showProgress,
	}
	if isTerminal(os.Stdin) && isTerminal(os.Stderr) {
		call.Ask = c.stderr.ask
	}
	if c.isInteractive() {
		call.TerminalIn, call.TerminalOut = os.Stdin, os.Stdout
	}
	return call
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func (c *cli) isInteractive() bool { return !c.json && isTerminal(os.Stdin) && isTerminal(os.Stdout) }

// finish prints the document, unless one has been printed, and the error. It returns the exit code.
func (c *cli) finish(err error) int {
	c.stderr.setStatus("")
	if !c.printed {
		err = cmp.Or(err, c.print(c.doc, err))
	}
	if err != nil {
		c.stderr.println("wavedeck: " + apperr.Text(err))
	}
	return int(apperr.KindOf(err))
}

// print writes a document in one piece. It is the only way to stdout, so no text reaches a terminal unescaped.
func (c *cli) print(doc api.Document, err error) error {
	c.printed = true
	if doc == nil {
		doc = &api.Status{}
	}
	doc.SetStatus(err)
	if c.json {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(doc)
	}
	if diff, ok := doc.(*api.DiffDoc); ok && diff.Style != nil {
		return page(diff.Style.Pager, coloured(text.EscapeLines(diff.Text), diff.Style.Colours))
	}
	var out screen
	out.width, _, _ = term.GetSize(int(os.Stdout.Fd())) // it fails unless that is a terminal
	printText(&out, doc)
	_, err = io.WriteString(os.Stdout, text.EscapeLines(out.String()))
	return err
}

const eraseLine = "\r" + ansi.EraseEntireLine

// stderr prints notices and questions. At a terminal, it can keep a status line under them.
type stderr struct {
	mu      sync.Mutex
	status  string
	answers *bufio.Reader
}

func (s *stderr) notify(n notice.Notice) { s.println(n.String()) }

func (s *stderr) println(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	line = text.EscapeLines(line) + "\n"
	if s.status != "" {
		line = eraseLine + line + s.status
	}
	fmt.Fprint(os.Stderr, line)
}

func (s *stderr) setStatus(status string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if status != s.status {
		fmt.Fprint(os.Stderr, eraseLine+status)
		s.status = status
	}
}

// showProgress prints a line for each worker whose state has changed, and counts the wave in the status line.
func (s *stderr) showProgress(all, changed []*ledger.Worker) {
	wave := ledger.WaveOf(changed...)
	for _, w := range changed {
		s.println(time.Now().Format(time.TimeOnly) + " " + describe.Change(&w.Facts, wave))
	}
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil {
		s.setStatus(ansi.Truncate(describe.Tally(all), width-1, "…"))
	}
}

func (s *stderr) ask(q notice.Question) (string, error) {
	if q.Details != "" {
		s.println(q.Details)
	}
	prompt := q.Text + " "
	if q.YesNo {
		prompt += "[y/N] "
	} else if q.Default != "" {
		prompt += "[" + text.Escape(q.Default) + "] "
	}
	fmt.Fprint(os.Stderr, text.EscapeLines(prompt))
	if s.answers == nil {
		s.answers = bufio.NewReader(os.Stdin)
	}
	return s.answers.ReadString('\n')
}
