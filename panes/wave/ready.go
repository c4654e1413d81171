package wave

import (
	"context"
	"fmt"
	"time"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/reviews"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

// Ready starts the caller's waiting workers that can start, puts its reviews on new snapshots, and sends back what
// they refused. Work that needs a human starts only with yes, or a confirmation. It returns the workers that it moved.
func Ready(ctx context.Context, d *panes.Deck, yes bool, wait time.Duration) ([]*ledger.Worker, error) {
	if err := d.MayStart(); err != nil {
		return nil, err
	}
	open, err := d.Ledger.ListOpen()
	if err != nil {
		return nil, err
	}
	for _, w := range open {
		// A review that closed with an earlier round is opened again for the next.
		if review := reviews.For(w); review != nil && review.Closed() {
			open = append(open, review)
		}
	}
	get := gate.NewLookup(d.Ledger, open)
	var moved, started []*ledger.Worker
	var errs []error
	for _, w := range open {
		switch {
		case !w.ChildOf(d.Caller):
			continue
		case gate.Ready(w, get):
			if w.Spec.NeedsHuman() && !yes {
				if err := d.Confirm(fmt.Sprintf("this starts needs-human work (%s)", w.Name)); err != nil {
					errs = append(errs, needsHuman(w))
					continue
				}
			}
			if err = d.Start(ctx, w); err == nil {
				started = append(started, w)
			}
		case reviews.NeedsRerun(w, get(w.Spec.Subject)):
			err = retargetReview(ctx, d, w)
		case reviews.RequestsChanges(w, get(w.Spec.Subject)):
			review := w
			w = get(review.Spec.Subject)
			err = sendFindings(ctx, d, review, w)
		default:
			continue
		}
		moved, errs = append(moved, w), append(errs, err)
	}
	errs = append(errs, d.AwaitBriefs(ctx, started, wait))
	return panes.Reload(moved), apperr.Join(errs)
}

func needsHuman(w *ledger.Worker) error {
	return apperr.Errorf("worker %q needs a human, and was not started", w.Name).WithKind(apperr.NeedsPerson).
		WithHint("confirm it at a terminal, or pass --yes on a person's word")
}
