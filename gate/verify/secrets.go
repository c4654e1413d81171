package verify

import (
	"context"
	"fmt"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
)

// checkSecrets fails a verdict whose work adds a known secret. It comes last, so that a person who overrules it hides no
// other failure. Its finding is never kept, because what is known can change while the work does not.
//
// It reads only the merged tree. That is the one commit which lands or is pushed: the worker's own commits never are.
func (e *verifier) checkSecrets(ctx context.Context, v *worker.Verdict) error {
	v.Output = string(e.secrets.Mask(v.Output))
	if v.Result == worker.Fail || v.Merged == "" {
		return nil
	}
	own, err := e.withoutOthersPushes(ctx)
	if err != nil {
		return err
	}
	added, err := changes.AddedSecrets(ctx, e.repo, e.secrets, e.onto, v.Merged, own)
	if err != nil || len(added) == 0 {
		return err
	}
	var lines []string
	for _, a := range added {
		lines = append(lines, fmt.Sprintf("%q holds a secret: %s", a.Path, text.Escape(a.Name)))
	}
	detail := few(lines) + "\ntake the value out, or delete the file; have the code read the value when it runs"
	v.Steps = append(v.Steps, worker.VerdictStep{Name: worker.StepSecrets, Result: worker.Fail, Detail: detail})
	v.Result, v.Kept, v.Output, v.Log = worker.Fail, false, "", ""
	return nil
}
