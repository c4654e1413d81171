// Package migrate converts a state folder of an older release, once. It is the only code that knows of that release,
// besides ledger.Migrate.
package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kballard/go-shellquote"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// Verb is the hidden verb that ends the older release's processes, and then migrates. Its argument is a ledger's folder.
const Verb = "_migrate"

// endGrace gives a host the time to end its agent, and to record that.
const endGrace = 5 * machine.EndGrace

// IfIdle migrates the ledger. While the older release has a process there, it changes nothing and returns an error.
// A ledger that cannot be written stays as it is, since it can be read all the same.
func IfIdle(ctx context.Context, l *ledger.Ledger) error {
	if l.CheckFormat() == nil || unix.Access(l.Dir(), unix.W_OK) != nil {
		return nil //nolint:nilerr // see above
	}
	return migrate(ctx, l, func(bool) error { return checkIdle(l, hostsElsewhere(l)) })
}

// Ending migrates the ledger, and ends the older release's processes on this machine to do so.
func Ending(ctx context.Context, l *ledger.Ledger) error {
	return migrate(ctx, l, func(isLockedOut bool) error {
		if !isLockedOut {
			return nil // an older dashboard would start the links again
		}
		// A run goes first, because it may start others as it ends.
		err := end(l.ProcessFiles().RunLogs)
		return cmp.Or(errors.Join(err, end(l.ProcessFiles().HeldLocks)), checkIdle(l, nil))
	})
}

// Main runs the hidden verb. Each machine ends its older processes when this release first reaches it.
func Main(ctx context.Context, dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	l, err := ledger.At(dir)
	if err != nil && !errors.Is(err, ledger.ErrOldFormat) {
		return err
	}
	if strings.HasPrefix(os.Getenv("WAVEDECK_REPORTS"), l.Home+"/") {
		return apperr.Errorf("a worker may not end the other workers").WithKind(apperr.NeedsPerson).
			WithHint("report blocked, and ask for a person to run this command")
	}
	if err := Ending(ctx, l); err != nil {
		return err
	}
	workers, err := l.ListUnpruned()
	for _, w := range workers {
		if w.MachineWithHost() != "" {
			_, syncErr := machine.Of(w).Sync(ctx)
			err = errors.Join(err, syncErr)
		}
	}
	fmt.Println(`the state folder is converted; "wavedeck resume NAME" carries on a worker that is gone`)
	return err
}

func end(files []string) error {
	writers, err := proc.Writers(files)
	var ends errgroup.Group
	for _, writer := range writers {
		// Only the process itself is signalled. It ends its children, and records why.
		alone := proc.Tree{Root: writer, Exclude: func([]string) bool { return true }}
		ends.Go(func() error { return alone.End(endGrace) })
	}
	return errors.Join(err, ends.Wait())
}

// hostsElsewhere describes the hosts on other machines, as they were last heard of.
func hostsElsewhere(l *ledger.Ledger) (alive []string) {
	dirs, _ := l.WorkerDirs() // Migrate reports the error
	for _, dir := range dirs {
		if machine := dir.MachineWithHost(); machine != "" {
			alive = append(alive, fmt.Sprintf("%s on %s", dir.Name, machine))
		}
	}
	return alive
}

func checkIdle(l *ledger.Ledger, alive []string) error {
	files := l.ProcessFiles()
	runs, err := proc.Writers(files.RunLogs)
	if len(runs) > 0 {
		alive = append(alive, "a run")
	}
	for _, lock := range files.HeldLocks {
		name, _ := filepath.Rel(l.Dir(), lock)
		alive = append(alive, name)
	}
	if len(alive) == 0 {
		return err
	}
	return apperr.Errorf("an older wavedeck is still at work on %s: %s", text.Escape(l.Checkout), text.Clip(text.Escape(strings.Join(alive, ", ")), 300)).
		WithKind(apperr.Machine).
		WithHint(`let it finish, or end its processes with "%s"; the workers can be resumed afterwards`, shellquote.Join(os.Args[0], Verb, l.Dir()))
}

func migrate(ctx context.Context, l *ledger.Ledger, admit func(isLockedOut bool) error) error {
	r := sync.OnceValue(func() repository { return readRepository(ctx, l) })
	return l.Migrate(ctx, ledger.Migration{
		Admit: admit,
		Complete: func(w *ledger.Worker) {
			r().keepSettings(ctx, w)
			r().markMerged(w)
		},
		Due: func(w *ledger.Worker) string { return string(decide.Due(&w.Facts, ledger.WaveOf(w)).Action) },
	})
}

// A repository is what the older release did not store, and the user's checkout can tell. It is empty if that is gone.
type repository struct {
	repo       *worktree.Repo
	preserved  []string          // the refs that hold the work of pruned workers
	settings   settings.Settings // as the older release read them, with no approval
	settingsAt time.Time         // when the project's file last changed; zero if there is none that can be read
}

func readRepository(ctx context.Context, l *ledger.Ledger) (r repository) {
	repo, err := worktree.Open(ctx, l.Checkout)
	if err == nil {
		r.preserved, err = repo.Pins(ctx, "pruned")
	}
	if err != nil {
		return repository{}
	}
	r.repo = repo
	if info, err := os.Stat(filepath.Join(l.Checkout, settings.FileName)); err == nil {
		if r.settings, err = settings.LoadUnapproved(l.Checkout); err == nil {
			r.settingsAt = info.ModTime()
		}
	}
	return r
}

// keepSettings lets a worker keep the project's commands, if it was dispatched or launched with this very file.
// It approves nothing: a later file, and any new worker, still need a person's approval.
func (r repository) keepSettings(ctx context.Context, w *ledger.Worker) {
	usedAt := w.CreatedAt
	if w.Launch != nil && w.Launch.At.After(usedAt) {
		usedAt = w.Launch.At
	}
	if w.Spec.Kept != nil || w.Pruned() || r.settingsAt.IsZero() || r.settingsAt.After(usedAt) {
		return
	}
	w.Spec.Kept = workspace.Keep(ctx, r.repo, r.settings, w.Spec.Agent)
	if len(r.settings.Setup) > 0 {
		w.Spec.Setup = r.settings.Setup
	}
	if len(r.settings.Teardown) > 0 {
		w.Spec.Teardown = r.settings.Teardown
	}
}

// markMerged finds accepted work that prune did not preserve, because the base had it all.
func (r repository) markMerged(w *ledger.Worker) {
	isPreserved := slices.ContainsFunc(r.preserved, func(pin string) bool { return strings.HasPrefix(pin, w.PrunedRefs()+"/") })
	if r.repo != nil && w.Pruned() && w.Accepted() && w.Current().Landed == nil && !isPreserved {
		w.MergedByHand = true
	}
}
