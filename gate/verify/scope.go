package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/shell"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"
)

// scope checks that the worker may change each path that the merge changes.
func (e *verifier) scope(ctx context.Context) (stepResult, error) {
	own, err := e.withoutOthersPushes(ctx)
	if err != nil {
		return stepResult{}, err
	}
	scripts := scriptsRunBy(e.settings.Teardown, ".")
	var problems []string
	for _, change := range own {
		why := e.whyOutOfScope(change, scripts)
		if why == "" {
			continue
		}
		if slices.Contains(e.w.SetupLeft, change.Path) {
			why += "; setup changed it too, so have git ignore it"
		}
		problems = append(problems, fmt.Sprintf("%s %q, which %s", change.Status, change.Path, why))
	}
	if len(problems) > 0 {
		return stepResult{result: worker.Fail, detail: few(problems)}, nil
	}
	return resultf(worker.Pass, "%s in scope", text.Count(len(e.changes), "path"))
}

// whyOutOfScope returns "" for a change that is allowed. scripts are the files that the teardown runs.
func (e *verifier) whyOutOfScope(change worktree.Change, scripts []string) string {
	spec, path := e.w.Spec, change.Path
	namedByOwns := briefs.ListsExactly(spec.Owns, path)
	switch {
	case briefs.Match(spec.Protect, path):
		return "is protected"
	case path == settings.FileName && !namedByOwns:
		return "holds wavedeck's settings, and owns does not name it"
	case change.Status != worktree.Added && slices.Contains(scripts, path) && !namedByOwns:
		return "is run by the teardown, and owns does not name it"
	case spec.Sandbox && !namedByOwns && slices.Contains(scriptsRunBy([]string{e.settings.OnEvent}, "."), path):
		return "is run by on-event outside the sandbox, and owns does not name it"
	case spec.Sandbox && !namedByOwns && path == worktree.IncludeFile:
		return "chooses the private files that go into a sandbox, and owns does not name it"
	case len(spec.Owns) > 0 && !briefs.Match(spec.Owns, path):
		return "is outside owns (" + text.Clip(strings.Join(spec.Owns, ", "), 80) + ")"
	case briefs.Match(e.settings.Critical, path) && spec.ForOutsider:
		return "is critical, and the task is an outsider's issue"
	case briefs.Match(e.settings.Critical, path) && !spec.NeedsHuman():
		return "is critical, which takes weight needs-human"
	}
	return ""
}

// scripts lists the files that the checks, the setup and the teardown run.
func (e *verifier) scripts() []string {
	return slices.Concat(scriptsRunBy(slices.Concat(e.w.Spec.Check, e.checks), e.w.Spec.Dir),
		scriptsRunBy(slices.Concat(e.settings.Deps.Commands, e.settings.Setup, e.settings.Teardown), "."))
}

func scriptsRunBy(commands []string, dir string) (scripts []string) {
	for _, command := range commands {
		scripts = append(scripts, shell.Scripts(command, dir)...)
	}
	return scripts
}
