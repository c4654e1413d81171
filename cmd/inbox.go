package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/inbox"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

func (a *app) inbox() *cobra.Command {
	var owner, holder, replaces string
	var wait, peek bool
	var timeout time.Duration
	box := func(d *panes.Deck) inbox.Box {
		l, own := d.Owner()
		if owner != "" {
			l = d.Ledger
		}
		return inbox.Box{Ledger: l, Owner: cmp.Or(owner, own), Holder: holder}
	}
	c := &cobra.Command{
		Use:   "inbox",
		Short: "Print an owner's pending messages, and mark them",
		Long: `Print the outcomes that have returned to an owner, then mark them as claimed. Of many
who ask at once, one gets each message.`,
		Args: cobra.NoArgs,
	}
	c.RunE = a.withDeck(func(ctx context.Context, d *panes.Deck, _ []string) error {
		if timeout <= 0 {
			return errors.New("--timeout must be positive")
		}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		b := box(d)
		err := b.Read(ctx, peek, wait, func(messages []inbox.Event) error {
			a.doc = inboxDoc{append([]inbox.Event{}, messages...), b.Ledger}
			return a.print(nil)
		})
		if errors.Is(err, context.DeadlineExceeded) {
			a.doc = inboxDoc{Messages: []inbox.Event{}}
			return apperr.New(apperr.Retry, "timed out with no message")
		}
		return err
	})
	c.PersistentFlags().StringVar(&owner, "owner", "", "the `OWNER` (default: the calling worker, else coordinator)")
	c.PersistentFlags().StringVar(&holder, "holder", "", "who you are: any `NAME`, such as a session id")
	c.Flags().BoolVar(&wait, "wait", false, "wait until there is a message")
	c.Flags().BoolVar(&peek, "peek", false, "leave the messages pending")
	c.Flags().DurationVar(&timeout, "timeout", defaultTimeout, "for --wait")
	bind := &cobra.Command{
		Use:   "bind --holder NAME",
		Short: "Let only one holder claim an owner's messages",
		Args:  cobra.NoArgs,
		RunE: a.withDeck(func(_ context.Context, d *panes.Deck, _ []string) error {
			b := box(d)
			err := b.Bind(context.TODO(), replaces)
			if err == nil {
				a.doc = bindDoc{b.Owner, b.Holder}
			}
			return err
		}),
	}
	bind.Flags().StringVar(&replaces, "replaces", "", "the `HOLDER` that you take over from")
	c.AddCommand(bind)
	return c
}

type inboxDoc struct {
	Messages []inbox.Event `json:"messages"`
	home     *ledger.Ledger
}

func (d inboxDoc) print(w io.Writer) {
	if len(d.Messages) == 0 {
		fmt.Fprintln(w, "no messages")
	}
	for _, m := range d.Messages {
		fmt.Fprint(w, m.Subject())
		if m.Worker.Ledger.Key != d.home.Key {
			fmt.Fprint(w, " in ", m.Worker.Ledger.Checkout)
		}
		printReport(w, m.Report)
		fmt.Fprintf(w, " (%s ago, id %s)\n", gate.Age(m.At), m.ID)
	}
}

type bindDoc struct {
	Owner  string `json:"owner"`
	Holder string `json:"holder"`
}

func (d bindDoc) print(w io.Writer) { fmt.Fprintf(w, "%s is held by %q\n", d.Owner, d.Holder) }
