package tui

import (
	"io"
	"os"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/screen"
)

// checkTail is how much of a check's output is shown.
const checkTail = 256 << 10

// openVerify shows the checks' output as it comes, and then the verdict. The
// checks go on if the page is closed.
func (m *model) openVerify(r row) tea.Cmd {
	page := &reader{title: "Verify " + r.Name, follow: true}
	m.page = page
	var output []string
	var verdict *ledger.Verdict
	finished := false
	compose := func(m *model, _ int) []string {
		return append(output[:len(output):len(output)], m.theme.verdict(verdict)...)
	}

	began := m.now.Add(-20 * time.Millisecond)
	var tail func() tea.Msg
	tail = func() tea.Msg {
		time.Sleep(100 * time.Millisecond)
		lines := checkOutput(r.Worker, began, r.Checking)
		return outcome(func(m *model) tea.Cmd {
			if finished || m.page != page {
				return nil
			}
			output = lines
			page.set(compose)
			return tail
		})
	}
	return tea.Batch(tail, m.start("verifying "+r.Name, func() outcome {
		v, err := verify.Run(m.source.ctx, r.Load(), verify.Options{})
		lines := checkOutput(r.Worker, began, r.Checking)
		return func(m *model) tea.Cmd {
			if finished = true; err != nil {
				m.close(page)
				return m.fail(err)
			}
			if output, verdict = lines, v; len(lines) == 0 && v.Output != "" {
				output = rendered(v.Output)
			}
			page.set(compose)
			return m.say(r.Name + ": " + string(v.Result))
		}
	}))
}

// checkOutput is the end of the check's log, unless that is an earlier run's.
func checkOutput(w *ledger.Worker, since time.Time, joined bool) []string {
	f, err := os.Open(w.CheckLog())
	if err != nil {
		return nil
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !joined && info.ModTime().Before(since) {
		return nil
	}
	data, _ := io.ReadAll(io.NewSectionReader(f, max(info.Size()-checkTail, 0), checkTail))
	return rendered(string(data))
}

// rendered plays a program's output on a screen of its own, which keeps its
// colours and progress bars and lets nothing else through.
func rendered(output string) []string {
	s := screen.New(500, 2)
	_, _ = s.Write([]byte(strings.ReplaceAll(output, "\n", "\r\n")))
	return allLines(s)
}

// allLines is a screen's history and rows, down to the last with text.
func allLines(s *screen.Screen) []string {
	_, rows := s.Size()
	lines := s.StyledLines(0, s.HistoryLen()+rows)
	for len(lines) > 0 && strings.TrimSpace(lines[len(lines)-1]) == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

func (t theme) verdict(v *ledger.Verdict) []string {
	if v == nil {
		return nil
	}
	lines := []string{""}
	for _, step := range v.Steps {
		look := t.result(step.Result)
		head := look.style.of(look.glyph) + " " + fit(step.Name, 10) + look.style.of(fit(string(step.Result), 13))
		for _, line := range inert(step.Detail) {
			lines, head = append(lines, head+line), spaces(25)
		}
	}
	look := t.result(v.Result)
	return append(lines, "", bold.and(look.style).of(look.glyph+" "+string(v.Result))+t.quiet.of(" on snapshot "+v.Commit[:min(len(v.Commit), 10)]))
}
