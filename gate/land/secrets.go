package land

import (
	"context"
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/secret"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/worktree"
)

// secretsToMask returns the secrets in the given texts, and in the worker's brief, note and checks.
func secretsToMask(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *worker.Verdict, texts ...string) (secret.Set, error) {
	known, err := changes.KnownSecrets(ctx, repo, w)
	if err != nil {
		return nil, err
	}
	texts = append(texts, w.Spec.Title, w.Goal(), strings.Join(w.Spec.Check, "\n"), strings.Join(v.Check, "\n"))
	if final := w.Final(); final != nil {
		texts = append(texts, final.Note)
	}
	return changes.SecretsIn(ctx, repo, known, v.Onto, strings.Join(texts, "\n"))
}

// overruleSecrets returns nil if a person agrees, or has agreed, that work which adds secrets may land. --unchecked alone
// is not enough: a script or an agent may pass it, and so may a person who has not seen this verdict.
func overruleSecrets(w *ledger.Worker, v *worker.Verdict, o Options) error {
	switch {
	case w.Current().Accepted.Overrules(v):
		return nil
	case !o.Unchecked || o.Caller != nil || o.Confirm == nil:
		return verify.Err(w.Name, v)
	}
	return o.Confirm(fmt.Sprintf("this accepts the work of %s with the secrets in it", w.Name), v.Problem().Detail)
}
