package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/text"
)

func (e *verifier) scope(context.Context) (stepResult, error) {
	spec := e.w.Spec
	var scripts []string
	for _, command := range slices.Concat(spec.Check, e.checks, e.settings.Setup) {
		scripts = append(scripts, scriptsRunBy(command, ".")...)
	}
	var faults []string
	for _, change := range e.changes {
		path, why := change.Path, ""
		named := briefs.ListsExactly(spec.Owns, path)
		switch {
		case briefs.Match(spec.Protect, path):
			why = "is protected"
		case path == settings.FileName && !named:
			why = "holds wavedeck's settings, and owns does not name it"
		case change.Status != "added" && slices.Contains(scripts, path) && !named:
			why = "is run by the check or the setup, and owns does not name it"
		case len(spec.Owns) > 0 && !briefs.Match(spec.Owns, path):
			why = "is outside owns (" + text.Clip(strings.Join(spec.Owns, ", "), 80) + ")"
		case briefs.Match(e.settings.Critical, path) && !spec.NeedsHuman():
			why = "is critical, which takes weight needs-human"
		default:
			continue
		}
		if slices.Contains(e.w.SetupLeft, path) {
			why += "; setup changed it, so have git ignore it"
		}
		faults = append(faults, fmt.Sprintf("%s %q, which %s", change.Status, path, why))
	}
	if len(faults) > 0 {
		return stepResult{ledger.Fail, few(faults)}, nil
	}
	return resultf(ledger.Pass, "%s in scope", text.Count(len(e.changes), "path"))
}
