package tui

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/pane"
	"github.com/wavedeck/wavedeck/panes/screen"
)

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

func ago(minutes int) time.Time { return noon.Add(-time.Duration(minutes) * time.Minute) }

var shop = &ledger.Ledger{Home: "/nowhere", Key: "shop"}

func working(number int, name, agent, title string, minutes int) *ledger.Worker {
	at := ago(minutes)
	return &ledger.Worker{WorkerDir: ledger.WorkerDir{Ledger: shop, Number: number, Name: name}, Live: true, Record: ledger.Record{
		Spec:      ledger.Spec{Title: title, FixedKeys: ledger.FixedKeys{Agent: agent, Role: "worker", Base: "main"}},
		CreatedAt: at,
		Rounds:    []ledger.Round{{TypedAt: at, OpenedAt: at, StartedAt: at}},
		Launch:    &ledger.Launch{At: at, Activity: ledger.Busy, Since: at},
	}}
}

func reported(w *ledger.Worker, status ledger.Status, note string, minutes int) *ledger.Worker {
	w.Reports = []ledger.Report{{ReportFields: ledger.ReportFields{Status: status, Note: note}, ID: "r", At: ago(minutes)}}
	return w
}

func judged(w *ledger.Worker, result ledger.Result, detail string, minutes int) *ledger.Worker {
	w.Rounds[0].Verdict = &ledger.Verdict{Snapshot: ledger.Snapshot{Commit: "0123456789abcdef"}, Result: result, Report: "r", At: ago(minutes), Steps: []ledger.VerdictStep{
		{Name: "artefact", Result: ledger.Pass, Detail: "2 files changed"}, {Name: "check", Result: result, Detail: detail},
	}}
	return w
}

// sampleWave has a worker in most states, and a controller with two of its own.
func sampleWave() []*ledger.Worker {
	cart := judged(reported(working(1, "cart", "claude", "Add coupons to the cart", 21), ledger.StatusDone, "", 10), ledger.Pass, "go test ./cart", 9)
	search := working(2, "search", "codex", "Rank search results by stock", 21)
	billing := working(3, "billing", "claude", "Move billing to the new API", 20)
	billing.Spec.Role = "controller"
	auth := reported(working(4, "auth", "claude", "Add refresh tokens", 18), ledger.StatusBlocked, "Which token store should I use?", 2)
	invoices := working(5, "invoices", "claude", "Port the invoices", 12)
	invoices.Launch.Activity, invoices.Launch.Detail, invoices.Launch.Since = ledger.AtDialog, "Bash(rm -r testdata/old)", ago(1)
	refunds := judged(reported(working(6, "refunds", "pi", "Port the refunds", 12), ledger.StatusDone, "", 5), ledger.Fail, "go test exited 1", 4)
	invoices.Spec.Parent, refunds.Spec.Parent = new(billing.ID()), new(billing.ID())
	e2e := working(7, "e2e", "codex", "Test checkout from end to end", 17)
	e2e.Live, e2e.Launch, e2e.Rounds, e2e.Spec.After = false, nil, nil, []int{2, 3}
	docs := reported(working(8, "docs", "pi", "Describe coupons", 16), ledger.StatusDone, "", 8)
	docs.Live, docs.Rounds[0].Accepted, docs.Rounds[0].Landed = false, &ledger.Acceptance{At: ago(7)}, &ledger.Landing{At: ago(6)}
	return []*ledger.Worker{cart, search, billing, auth, invoices, refunds, e2e, docs}
}

func damaged(number int) *ledger.Worker {
	return &ledger.Worker{WorkerDir: ledger.WorkerDir{Ledger: shop, Number: number, Name: "torn"}, LoadErr: errors.New("its record is damaged"), SeenAt: noon}
}

// still returns a model that has no feeds and whose clock stands.
func still(workers []*ledger.Worker) *model {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	m := newModel(&source{background: background{ctx, func(outcome) {}}})
	m.place, m.detachKey, m.agents, m.now, m.theme = "shop@main", `ctrl+\`, []string{"claude", "codex"}, noon, darkTheme()
	m.setRows(arrange(rowsOf(workers, gate.NewLookup(shop, workers))))
	m.footprints = map[int]footprint{
		1: {files: 2, added: 42, removed: 7, sharedWith: []string{"search"}, sharedPath: "cart/price.go"},
		2: {files: 5, added: 118, removed: 30, sharedWith: []string{"cart"}, sharedPath: "cart/price.go"},
		6: {files: 1, added: 9},
	}
	m.pulses = map[int]pulse{2: {1, 3, 5, 2, 4}}
	return m
}

// frameAt draws m at a size, with a picture in each tile.
func frameAt(m *model, w, h int) string {
	m.width, m.height = w, h
	m.layout = m.arrangeScreen()
	for _, s := range m.layout.slots() {
		if v := viewOf(s); s.state != ledger.Waiting && v.h > 0 {
			shown := screen.New(max(v.w, 60), max(v.h, 12))
			fmt.Fprintf(shown, "\x1b[1m> \x1b[mthe pane of %s\r\n\x1b[32m●\x1b[m wide: 世界\r\n%s\r\n", s.Name, strings.Repeat("-", 60))
			m.shots[s.Number] = shot{Picture: pane.Picture{Frame: shown.Frame(v.w, v.h)}, view: v}
		}
	}
	return strings.Join(m.drawFrame().lines, "\n")
}
