package verify

import (
	"context"

	"github.com/wavedeck/wavedeck/panes/machine"
)

// runUntilBelieved is runInCheckout. If a failure's output speaks of a full disk or a kill, and nothing else shows one, it runs
// the checks again and believes that run: a test may print those words, and a build that fails often frees its space.
func (e *verifier) runUntilBelieved(ctx context.Context, run machine.Check) (*failure, error) {
	f, err := e.runInCheckout(ctx, run)
	if err != nil || f == nil || !f.mentionsMachineFault() {
		return f, err
	}
	run.Title += ", again, because the output spoke of a full disk or a kill"
	return e.runInCheckout(ctx, run)
}
