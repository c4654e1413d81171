// Package doctor says what is wrong with a machine, a repository or a state folder, and how to fix it. It asks an agent
// only for its version, runs none of the settings' commands, and fixes nothing itself.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// ErrUnfit means that wavedeck cannot work until something is fixed.
var ErrUnfit = apperr.New(apperr.Machine, "wavedeck cannot work here")

// A Level says how much a finding matters.
type Level string

const (
	fine    Level = "ok"
	warning Level = "warning"
	problem Level = "problem"
)

// A Finding is one thing that was looked at.
type Finding struct {
	Name   string `json:"name"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	Mend   string `json:"mend,omitempty"` // how to fix it
}

// Examine looks at the machine and, if dir is in a repository, at that too. Warnings alone are not an error.
func Examine(ctx context.Context, dir string) ([]Finding, error) {
	var f findings
	f.checkGit(ctx)
	repo := f.checkRepo(ctx, dir)
	s := f.checkSettings(repo)
	f.checkDeps(s, repo)
	f.checkForge(ctx, repo, s)
	f.checkAgents(ctx, s)
	f.checkSandbox(ctx, s, repo)
	home := f.checkHome()
	f.checkWatching()
	if home != "" {
		f.checkMachines(ctx, s, home)
		f.checkPool(home, repo)
		f.checkLeftovers(ctx, home, repo)
	}
	return f, f.err()
}

type findings []Finding

func (f *findings) ok(name, detail string) { f.add(name, fine, detail, "") }

func (f *findings) add(name string, level Level, detail, fix string) {
	*f = append(*f, Finding{Name: name, Level: level, Detail: detail, Mend: fix})
}

// addError adds a finding for an error. The error's own hints take the place of fix.
func (f *findings) addError(name string, level Level, err error, fix string) {
	f.add(name, level, err.Error(), cmp.Or(strings.Join(apperr.Hints(err), "; "), fix))
}

// err returns an error that names the problems, or nil if there are none.
func (f *findings) err() error {
	var names []string
	for _, finding := range *f {
		if finding.Level == problem {
			names = append(names, finding.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("%w: see %s", ErrUnfit, strings.Join(names, ", "))
}
