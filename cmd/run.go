package cmd

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/wave"
)

func (a *app) run() *cobra.Command {
	var order panes.DispatchOptions
	var options wave.RunOptions
	c := &cobra.Command{
		Use:   "run [FILE|DIR]... [-- COMMAND...]",
		Short: "Drive a wave to checked work: start, verify, rework, review, accept, land",
		Long: `Drive a wave in the foreground: start what is ready, verify each done, send back what
fails, have it reviewed, accept it, and land it if asked. It goes on past workers that
need a person. Run it again to carry on: it adopts the workers that exist. With no
briefs it drives your open workers.`,
		Example: "  wavedeck run briefs/ -j 4 --land",
	}
	c.RunE = a.withDeck(func(ctx context.Context, d *panes.Deck, args []string) error {
		order.Input = input(c, args, "")
		p := &progress{live: atTerminal(os.Stderr)}
		options.Progress, d.Warn = p.update, p.line
		workers, err := wave.Run(ctx, d, order, options)
		p.update(nil, nil)
		a.doc = dispatchDoc{workersDoc{Workers: a.describe(workers)}, problems(err)}
		if len(workers) > 0 {
			warn(tally(workers))
		}
		return err
	})
	f := c.Flags()
	f.IntVarP(&options.Jobs, "jobs", "j", 4, "the most workers at work at once")
	f.BoolVar(&options.Land, "land", false, "land each worker once it is accepted")
	f.DurationVar(&options.Stall, "stall", defaultStall, "how long a worker may sit at a dialog before the run goes on without it")
	f.BoolVarP(&order.Yes, "yes", "y", false, "stand in for a person's confirmation")
	addKeys(c)
	return c
}

// progress prints a line for each event and, at a terminal, keeps the count of the wave under them.
type progress struct {
	live   bool
	mu     sync.Mutex
	status string
}

func (p *progress) line(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.status != "" {
		fmt.Fprint(os.Stderr, "\r"+ansi.EraseEntireLine)
	}
	warn(line)
	fmt.Fprint(os.Stderr, p.status)
}

func (p *progress) update(all, changed []*ledger.Worker) {
	for _, w := range changed {
		p.line(fmt.Sprintf("%s %s %s: %s", time.Now().Format(time.TimeOnly), w.Name, w.State(), gate.Detail(w, gate.NewLookup(w.Ledger, all))))
	}
	if !p.live {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	width, _, _ := term.GetSize(int(os.Stderr.Fd()))
	p.status = ansi.Truncate(tally(all), width-1, "…")
	fmt.Fprint(os.Stderr, "\r"+ansi.EraseEntireLine+p.status)
}

func tally(workers []*ledger.Worker) string {
	counts := map[ledger.State]int{}
	for _, w := range workers {
		counts[w.State()]++
	}
	var parts []string
	for _, state := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[state], state))
	}
	return strings.Join(parts, ", ")
}
