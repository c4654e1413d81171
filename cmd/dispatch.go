package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/wave"
)

func (a *app) dispatch() *cobra.Command {
	var order panes.DispatchOptions
	var dryRun, ready, resume bool
	c := &cobra.Command{
		Use:   "dispatch [FILE|DIR|-]... [-- COMMAND...]",
		Short: "Start a worker for each brief",
		Long: `Start a worker for each brief, in its own worktree, and type the brief to its agent.
The whole wave is checked first; nothing is made if it has a problem. Each key of a
brief is also a flag, which applies to every brief and wins over its front matter.`,
		Example: `  wavedeck dispatch auth.md search.md --permission-mode acceptEdits
  wavedeck dispatch --name docs --prompt 'Mend the links in docs/' --check 'make docs'
  wavedeck dispatch --name lint --kind ops -- ./lint.sh`,
	}
	c.RunE = a.withDeck(func(ctx context.Context, d *panes.Deck, args []string) error {
		order.Input = input(c, args, order.Prompt)
		switch {
		case order.Wait <= 0:
			return errors.New("--wait must be positive")
		case resume:
			return a.dispatchResume(ctx, d, order)
		case ready && len(order.Paths)+len(order.Command)+len(order.Flags)+len(order.Prompt) > 0:
			return errors.New("--ready takes no brief: it starts those that wait")
		case ready:
			workers, err := wave.Ready(ctx, d, order.Yes, order.Wait)
			if len(workers) == 0 && err == nil {
				warn("no worker is ready to start")
			}
			a.doc = a.dispatched(workers)
			return err
		case dryRun:
			previews, err := d.DryRun(ctx, order)
			a.doc = a.previewed(d, previews, err)
			return err
		}
		workers, err := d.Dispatch(ctx, order)
		a.doc = dispatchDoc{a.dispatched(workers), problems(err)}
		return err
	})
	f := c.Flags()
	f.StringVar(&order.Prompt, "prompt", "", "a brief's `TEXT`, in place of a file")
	f.StringVar(&order.Pane, "pane", "", "give the brief to the agent of worker `NAME`, as a new round")
	f.BoolVar(&dryRun, "dry-run", false, "print what each worker would be told, and make nothing")
	f.BoolVar(&order.Hold, "hold", false, "file the workers as waiting")
	f.BoolVar(&ready, "ready", false, "start the waiting workers that can start, and move reviews on")
	f.BoolVar(&resume, "resume", false, "with --name, the same as resume")
	f.BoolVarP(&order.Yes, "yes", "y", false, "stand in for a person's confirmation")
	f.DurationVar(&order.Wait, "wait", panes.DefaultWait, "how long an agent may take to reach its prompt")
	addKeys(c)
	c.MarkFlagsMutuallyExclusive("pane", "hold", "ready", "resume")
	c.MarkFlagsMutuallyExclusive("dry-run", "ready", "resume")
	_ = c.RegisterFlagCompletionFunc("pane", a.completeWorkers)
	_ = c.RegisterFlagCompletionFunc("after", a.completeWorkers)
	return c
}

// addKeys gives a command a flag for each key of a brief, after its own.
func addKeys(c *cobra.Command) {
	c.Flags().SortFlags = false
	for _, key := range briefs.Keys() {
		switch key.Type {
		case briefs.One:
			c.Flags().String(key.Name, "", key.Help)
		case briefs.List:
			c.Flags().StringArray(key.Name, nil, key.Help)
		case briefs.Switch:
			c.Flags().Bool(key.Name, false, key.Help)
		}
		if len(key.Choices) > 0 {
			_ = c.RegisterFlagCompletionFunc(key.Name, cobra.FixedCompletions(key.Choices, cobra.ShellCompDirectiveNoFileComp))
		}
	}
}

func input(c *cobra.Command, args []string, prompt string) briefs.Input {
	in := briefs.Input{Paths: args, Stdin: os.Stdin, Prompt: prompt, Flags: map[string][]string{}}
	if dash := c.ArgsLenAtDash(); dash >= 0 {
		in.Paths, in.Command = args[:dash], args[dash:]
	}
	for _, key := range briefs.Keys() {
		switch flag := c.Flags().Lookup(key.Name); {
		case !flag.Changed:
		case key.Type == briefs.List:
			in.Flags[key.Name] = flag.Value.(pflag.SliceValue).GetSlice()
		default:
			in.Flags[key.Name] = []string{flag.Value.String()}
		}
	}
	return in
}

func (a *app) dispatchResume(ctx context.Context, d *panes.Deck, o panes.DispatchOptions) error {
	name := o.Flags["name"]
	if len(name) == 0 || len(o.Flags)+len(o.Command) > 1 || len(o.Paths)+min(len(o.Prompt), 1) > 1 {
		return apperr.Errorf("--resume takes --name, and at most one text: --prompt, a file or -").
			WithHint("a worker is resumed with the flags that it had")
	}
	w, err := d.Ledger.Find(name[0])
	if err != nil {
		return err
	}
	body := o.Prompt
	if len(o.Paths) > 0 && o.Paths[0] != "-" {
		body, err = text.ReadFile(o.Paths[0], text.MaxMessage, "a message")
	} else if len(o.Paths) > 0 {
		body, err = message(o.Paths)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", o.Paths[0], err)
	}
	w, err = d.Resume(ctx, w, panes.ResumeOptions{Body: body, Yes: o.Yes, Wait: o.Wait})
	receipt := a.receipt(w, err)
	a.doc = resumedDoc{receipt, []workerJSON{receipt.Worker}}
	return err
}

// resumedDoc has the fields of both dispatch and resume.
type resumedDoc struct {
	receiptDoc
	Workers []workerJSON `json:"workers"`
}

type dispatchDoc struct {
	workersDoc
	Problems []briefs.Problem `json:"problems"`
}

func problems(err error) []briefs.Problem {
	if refusal, ok := errors.AsType[*briefs.PreflightError](err); ok {
		return refusal.Problems
	}
	return []briefs.Problem{}
}

func (a *app) dispatched(workers []*ledger.Worker) workersDoc {
	doc := workersDoc{Workers: a.describe(workers)}
	started := slices.DeleteFunc(slices.Clone(workers), func(w *ledger.Worker) bool { return w.Launch == nil || !w.Live && w.Delivery() != ledger.Started })
	if len(started) > 0 {
		doc.next = a.command("gate --any " + strings.Join(gate.Names(started), ","))
	}
	return doc
}

type previewDoc struct{ dispatchDoc }

func (a *app) previewed(d *panes.Deck, previews []panes.Preview, err error) previewDoc {
	doc := previewDoc{dispatchDoc{workersDoc{Workers: []workerJSON{}}, problems(err)}}
	for _, p := range previews {
		owner, _, _ := strings.Cut(p.Notify, "@")
		doc.Workers = append(doc.Workers, workerJSON{Name: p.Name, Agent: known(p.Agent), Weight: known(string(p.Weight)), Base: known(p.Base),
			Title: known(p.Title()), Repo: d.Ledger.Checkout, Kind: known(string(p.Kind)), Role: known(string(p.Role)), Owner: &owner,
			Owns: append([]string{}, p.Owns...), Check: append([]string{}, p.Check...), Brief: &p.Text})
	}
	return doc
}

func (d previewDoc) print(w io.Writer) {
	for _, j := range d.Workers {
		fmt.Fprintf(w, "── %s ──\n%s\n\n", j.Name, *j.Brief)
	}
}
