package tui

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func baseName(r row) string { return text.Escape(cmp.Or(r.Spec.BaseBranch, r.Spec.Base)) }

// A landing takes one worker's work to its base, or to a pull request.
type landing struct {
	row
	asPull          bool
	despiteComments bool
}

func (m *model) land(r row) tea.Cmd     { return m.confirmLanding(landing{row: r}) }
func (m *model) openPull(r row) tea.Cmd { return m.confirmLanding(landing{row: r, asPull: true}) }

func (m *model) confirmLanding(l landing) tea.Cmd { return m.confirm(l.question(), l.start) }

func (l landing) question() string {
	action := "land it on " + baseName(l.row)
	if on := l.CarriedBranch(); l.asPull && on != nil {
		action = "push it straight to " + text.Escape(cmp.Or(on.PullURL, on.Tracking, on.Branch))
	} else if l.asPull {
		action = "push it to a pull request for " + baseName(l.row)
	}
	if len(l.Spec.Check) == 0 {
		return fmt.Sprintf("%s has no check. %s unchecked?", l.fullName(), strings.ToUpper(action[:1])+action[1:])
	}
	return fmt.Sprintf("Verify %s and %s?", l.fullName(), action)
}

// lacksOnlyACheck verifies a worker that has no check. A person who agrees to take such work has not agreed to anything
// else that makes a verdict inconclusive, such as conflict markers.
func lacksOnlyACheck(ctx context.Context, a Repository, r row) bool {
	if len(r.Spec.Check) > 0 {
		return false
	}
	v, err := a.Verify(ctx, r.Load(), verify.Options{})
	if err != nil || v.Result != worker.Inconclusive || v.StoppedByHook().Name != "" || len(r.Load().Spec.Check) > 0 {
		return false
	}
	return !slices.ContainsFunc(v.Steps, func(step worker.VerdictStep) bool {
		return step.Result == worker.Inconclusive && step.Name != worker.StepCheck
	})
}

func (m *model) accept(r row) tea.Cmd {
	ctx := m.backend.ctx
	accept := func(m *model) tea.Cmd {
		return m.startAction(r.Ledger, "accepting "+r.Name, func(call Repository) (string, error) {
			unchecked := r.ProducesCommit() && lacksOnlyACheck(ctx, call, r)
			if w := r.Load(); !unchecked && w.Verdict() == nil && w.State() == worker.Done {
				_, _ = call.Verify(ctx, w, verify.Options{}) // Accepting says what is wrong.
			}
			_, err := call.Accept(ctx, r.Load(), unchecked)
			return "accepted " + r.Name, err
		})
	}
	if len(r.Spec.Check) == 0 && r.ProducesCommit() {
		return m.confirm(r.fullName()+" has no check. Accept it unchecked?", accept)
	}
	return accept(m)
}

// start asks once more if the person has comments on the work that they have not sent.
func (l landing) start(m *model) tea.Cmd {
	b := m.backend
	return m.startJobOn(l.row, "landing", func() updateFunc {
		if unsent, _ := b.comments.load(l.WorkerDir); len(unsent) > 0 && !l.despiteComments { // The diff tells of a damaged one.
			l.despiteComments = true
			question := fmt.Sprintf("You have not sent %s to %s. Go on anyway?", text.Count(len(unsent), "comment"), l.fullName())
			return func(m *model) tea.Cmd { return m.interrupt(newYesNoQuestion(question, l.start)) }
		}
		a, err := b.open(l.Ledger)
		if err != nil || !a.SignsCommits(b.ctx) {
			return b.land(b.ctx, l)
		}
		// Run the slow checks while the dashboard is still in view. Landing then reuses the verdict.
		if w := l.Load(); len(w.Spec.Check) > 0 && w.Final() != nil {
			_, _ = a.Verify(b.ctx, w, verify.Options{}) // Landing meets any error again, and reports it.
		}
		return func(m *model) tea.Cmd { return m.landAndSign(l) }
	})
}

// landAndSign lands with the dashboard out of the way, because the signing program may ask for a passphrase.
func (m *model) landAndSign(r landing) tea.Cmd {
	var showOutcome updateFunc
	run := func(_, out *os.File) error {
		fmt.Fprintf(out, "Landing %s, with a signed commit.\n", r.Name)
		ctx, stop := signal.NotifyContext(m.backend.ctx, os.Interrupt)
		defer stop()
		showOutcome = m.backend.land(ctx, r)
		return nil
	}
	suspend := func(m *model) tea.Cmd {
		return m.suspendFor(run, func(m *model, err error) tea.Cmd {
			if showOutcome == nil {
				return m.showError(err) // The terminal could not be released.
			}
			return showOutcome(m)
		})
	}
	if m.canOpenPage() {
		return suspend(m)
	}
	// The person may be typing, and their keys must not be taken for a passphrase.
	return m.interrupt(newYesNoQuestion("Sign and land "+r.Name+" now?", suspend))
}

func (b *backend) land(ctx context.Context, l landing) updateFunc {
	result, err := b.call(l.Ledger, func(call Repository) (string, error) {
		o := land.Options{Unchecked: lacksOnlyACheck(ctx, call, l.row)}
		if !l.asPull {
			_, err := call.Land(ctx, []*ledger.Worker{l.Load()}, o)
			return "landed " + l.Name + " on " + baseName(l.row), err
		}
		_, err := call.Propose(ctx, []*ledger.Worker{l.Load()}, o)
		w := l.Load()
		return l.Name + " " + describe.Summary(&w.Facts, ledger.WaveOf(w)).String(), err
	})
	return func(m *model) tea.Cmd {
		if err != nil {
			return m.showError(err)
		}
		m.moveOnFrom(l.row)
		return m.showResult(result)
	}
}

// moveOnFrom selects the next worker that needs a person, unless they have turned to something else meanwhile.
func (m *model) moveOnFrom(landed row) {
	if diff := m.diffs[landed.ID()]; diff != nil && diff.editing == nil {
		m.closePage(diff)
	}
	if m.workers.selected == landed.ID() && m.canOpenPage() && !m.workers.selectNext(row.hasProblem) {
		m.workers.selectNext(row.needsAttention)
	}
}
