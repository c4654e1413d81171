package tui

import (
	"io"
	"os"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/screen"
)

const (
	maxCheckOutput    = 256 << 10 // bytes, from the end of the log
	checkOutputPeriod = 100 * time.Millisecond
)

// A verifyPage shows the checks' output as it comes, and then the verdict. The checks go on if it is closed.
type verifyPage struct {
	pager
	worker   row
	began    time.Time
	output   []string
	verdict  *worker.Verdict
	finished bool
}

func newVerifyPage(r row, now time.Time) *verifyPage {
	p := &verifyPage{worker: r, began: now}
	render := func(m *model, _ int) []string { return slices.Concat(p.output, m.theme.drawSteps(p.verdict)) }
	p.pager = pager{title: "Verify " + r.Name, follow: true, render: render}
	return p
}

func (m *model) openVerify(r row) tea.Cmd {
	p := newVerifyPage(r, m.now)
	m.page = p
	run := m.startJobOn(r, "verifying", func() updateFunc {
		var verdict *worker.Verdict
		warnings, err := m.backend.call(r.Ledger, func(call Repository) (_ string, err error) {
			verdict, err = call.Verify(m.backend.ctx, r.Load(), verify.Options{})
			return "", err
		})
		output := p.readOutput()
		return func(m *model) tea.Cmd {
			p.finished = true
			if err != nil {
				m.closePage(p)
				return m.showError(err)
			}
			p.setVerdict(verdict, output)
			return m.showResult(joinNonEmpty("\n", r.Name+": "+string(verdict.Result), warnings))
		}
	})
	return tea.Batch(p.followOutput(), run)
}

func (p *verifyPage) setVerdict(verdict *worker.Verdict, output []string) {
	if len(output) == 0 { // The verdict was kept from an earlier run.
		output = emulate(verdict.Output)
	}
	p.output, p.verdict = output, verdict
	p.invalidate()
}

// followOutput reads the log again and again, until the checks finish or the page is closed.
func (p *verifyPage) followOutput() tea.Cmd {
	return tea.Tick(checkOutputPeriod, func(time.Time) tea.Msg {
		output := p.readOutput()
		return updateFunc(func(m *model) tea.Cmd {
			if p.finished || m.page != p {
				return nil
			}
			p.output = output
			p.invalidate()
			return p.followOutput()
		})
	})
}

// readOutput returns the end of the checks' log, or nil if the log is of a run that ended before the page opened.
func (p *verifyPage) readOutput() []string {
	log, err := os.Open(p.worker.CheckLog())
	if err != nil {
		return nil
	}
	defer log.Close()
	info, err := log.Stat()
	if err != nil {
		return nil
	}
	if !p.worker.Checking && info.ModTime().Before(p.began.Add(-fileClockLag)) {
		return nil
	}
	data, _ := io.ReadAll(io.NewSectionReader(log, max(info.Size()-maxCheckOutput, 0), maxCheckOutput))
	return emulate(string(data))
}

// emulate passes a program's output through a terminal emulator. That keeps its colours and the last state of its
// progress bars, and drops every other control sequence.
func emulate(output string) []string {
	s := screen.New(500, 2)
	_, _ = s.Write([]byte(strings.ReplaceAll(output, "\n", "\r\n")))
	return styledLines(s)
}

// drawSteps draws each step of a verdict, and then its result. v may be nil.
func (t theme) drawSteps(v *worker.Verdict) []string {
	if v == nil {
		return nil
	}
	lines := []string{""}
	for _, step := range v.Steps {
		symbol := t.resultSymbol(step.Result)
		head := symbol.draw() + " " + fit(string(step.Name), 10) + symbol.style.render(fit(string(step.Result), 13))
		for _, line := range escapeLines(step.Detail) {
			lines = append(lines, head+line)
			head = spaces(25)
		}
	}
	symbol := t.resultSymbol(v.Result)
	result := bold.with(symbol.style).render(symbol.glyph + " " + string(v.Result))
	return append(lines, "", result+t.quiet.render(" on snapshot "+v.Commit[:min(len(v.Commit), 10)]))
}
