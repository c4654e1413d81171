package tui

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/panes/pane"
	"github.com/wavedeck/wavedeck/panes/screen"
	"github.com/wavedeck/wavedeck/worktree"
)

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

func ago(minutes int) time.Time { return noon.Add(-time.Duration(minutes) * time.Minute) }

var shop = &ledger.Ledger{Home: "/nowhere", Key: "shop", Checkout: "/src/shop"}

func working(number int, name, agent, title string, minutes int) *ledger.Worker {
	at := ago(minutes)
	record := worker.Record{
		Spec:      worker.Spec{Title: title, FixedKeys: worker.FixedKeys{Agent: agent, Role: "worker", Base: "main"}},
		CreatedAt: at,
		Rounds:    []worker.Round{{TypedAt: at, OpenedAt: at, StartedAt: at}},
		Launch:    &worker.Launch{At: at, Activity: worker.Busy, Since: at},
	}
	dir := ledger.WorkerDir{Ledger: shop, Number: number, Name: name}
	return &ledger.Worker{WorkerDir: dir, Facts: worker.Facts{Label: worker.Label{Number: dir.Number, Name: dir.Name}, Live: true, Record: record}}
}

func reported(w *ledger.Worker, status worker.Status, note string, minutes int) *ledger.Worker {
	fields := worker.ReportFields{Status: status, Note: note}
	w.Reports = []worker.Report{{ReportFields: fields, ID: "r", At: ago(minutes)}}
	return w
}

func withVerdict(w *ledger.Worker, result worker.Result, detail string, minutes int) *ledger.Worker {
	w.Rounds[0].Verdict = &worker.Verdict{
		Snapshot: worker.Snapshot{Commit: "0123456789abcdef"}, Result: result, Report: "r", At: ago(minutes),
		Steps: []worker.VerdictStep{
			{Name: "artefact", Result: worker.Pass, Detail: "2 files changed"},
			{Name: "check", Result: result, Detail: detail},
		},
	}
	return w
}

// sampleWave has a worker in most states, and a controller with two of its own.
func sampleWave() []*ledger.Worker {
	cart := working(1, "cart", "claude", "Add coupons to the cart", 21)
	withVerdict(reported(cart, worker.StatusDone, "", 10), worker.Pass, "go test ./cart", 9)

	search := working(2, "search", "codex", "Rank search results by stock", 21)

	billing := working(3, "billing", "claude", "Move billing to the new API", 20)
	billing.Spec.Role = "controller"

	auth := working(4, "auth", "claude", "Add refresh tokens", 18)
	reported(auth, worker.StatusBlocked, "Which token store should I use?", 2)

	invoices := working(5, "invoices", "claude", "Port the invoices", 12)
	invoices.Spec.Parent = new(billing.ID())
	invoices.Launch.Activity, invoices.Launch.Since = worker.AtDialog, ago(1)
	invoices.Launch.Detail = "Bash(rm -r testdata/old)"

	refunds := working(6, "refunds", "pi", "Port the refunds", 12)
	refunds.Spec.Parent = new(billing.ID())
	withVerdict(reported(refunds, worker.StatusDone, "", 5), worker.Fail, "go test exited 1", 4)

	e2e := working(7, "e2e", "codex", "Test checkout from end to end", 17)
	e2e.Live, e2e.Launch, e2e.Rounds = false, nil, nil
	e2e.Spec.After = []int{2, 3}

	docs := landed(reported(working(8, "docs", "pi", "Describe coupons", 16), worker.StatusDone, "", 8), 6)
	return []*ledger.Worker{cart, search, billing, auth, invoices, refunds, e2e, docs}
}

func landed(w *ledger.Worker, minutes int) *ledger.Worker {
	w.Live = false
	w.Rounds[0].Accepted = &worker.Acceptance{At: ago(minutes + 1)}
	w.Rounds[0].Landed = &worker.Landing{At: ago(minutes)}
	return w
}

// stat is a change to cart/price.go, which the others have changed too.
func stat(added, removed int, others ...string) diffStat {
	const path = "cart/price.go"
	s := diffStat{Changes: changes.Changes{Files: []worktree.Change{{Path: path}}, Added: added, Removed: removed}}
	for _, other := range others {
		s.overlaps = append(s.overlaps, changes.Overlap{With: other, Paths: []string{path}})
	}
	return s
}

func rowsIn(workers []*ledger.Worker) []row {
	return sortRows(newRows(workers, worker.NewWave(ledger.FactsOf(workers)...)))
}

func selectedName(m *model) string {
	r, _ := m.workers.current()
	return r.Name
}

func damaged(number int) *ledger.Worker {
	dir := ledger.WorkerDir{Ledger: shop, Number: number, Name: "torn"}
	return &ledger.Worker{WorkerDir: dir, Facts: worker.Facts{LoadErr: errors.New("its record is damaged"), SeenAt: noon}}
}

// newTestModel returns a model with no feeds and a stopped clock.
func newTestModel(workers []*ledger.Worker) *model {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	m := newModel(newBackend(background{ctx, func(updateFunc) {}}, nil))
	m.repoLabel, m.detachKey = "shop@main", `ctrl+\`
	m.scope = shop
	m.now, m.theme = noon, darkTheme()
	m.setRows(rowsIn(workers))
	m.diffStats = map[worker.WorkerID]diffStat{inShop(1): stat(42, 7, "search"), inShop(2): stat(118, 30, "cart"), inShop(6): stat(9, 0)}
	m.sparklines = map[worker.WorkerID]sparkline{inShop(2): {1, 3, 5, 2, 4}}
	return m
}

// frameAt draws m at a size, with a picture in each tile.
func frameAt(m *model, w, h int) string {
	m.width, m.height = w, h
	m.layout = m.computeLayout()
	for _, tile := range m.layout.tiles() {
		size := tile.paneSize()
		if tile.state == worker.Waiting || size.h <= 0 {
			continue
		}
		shown := screen.New(max(size.w, 60), max(size.h, 12))
		fmt.Fprintf(shown, "\x1b[1m> \x1b[mthe pane of %s\r\n", tile.Name)
		fmt.Fprintf(shown, "\x1b[32m●\x1b[m wide: 世界\r\n%s\r\n", strings.Repeat("-", 60))
		m.frames[tile.ID()] = paneFrame{Picture: pane.Picture{Frame: shown.Frame(size.w, size.h)}, size: size}
	}
	return strings.Join(m.drawFrame().lines, "\n")
}

func inShop(number int) worker.WorkerID { return worker.WorkerID{Number: number, Repo: shop.Key} }
