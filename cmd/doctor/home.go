package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/kballard/go-shellquote"
	"golang.org/x/sys/unix"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/worktree"
)

// lowDisk is the free space below which a worktree or a check is likely to fail.
const lowDisk = 256 << 20

// checkHome returns the path of the state home, or "" if there is none.
func (f *findings) checkHome() string {
	const useAnother = "set WAVEDECK_HOME to a folder of your own"
	home, err := ledger.Home()
	if err != nil {
		f.addError("state", problem, err, useAnother)
		return ""
	}
	nearest, info, err := nearestExisting(home)
	if err == nil {
		err = unix.Access(nearest, unix.W_OK)
	}
	var disk unix.Statfs_t
	if err == nil {
		err = unix.Statfs(nearest, &disk)
	}
	switch {
	case err != nil:
		f.add("state", problem, fmt.Sprintf("%s cannot be written: %v", nearest, err), useAnother)
	case !info.IsDir():
		f.add("state", problem, nearest+" is not a folder", useAnother)
	case nearest == home && info.Mode().Perm()&0o077 != 0:
		f.add("state", warning, home+" is open to other users", "chmod 700 that folder")
	case disk.Bavail*uint64(disk.Bsize) < lowDisk:
		f.add("state", warning, "the disk of "+home+" is nearly full",
			`free some space, as with "wavedeck prune --apply"`)
	default:
		f.ok("state", home)
	}
	return home
}

// nearestExisting returns path if it exists, and otherwise the folder in which it would be made.
func nearestExisting(path string) (string, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nearestExisting(filepath.Dir(path))
	}
	return path, info, err
}

func (f *findings) checkWatching() {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		f.add("watching", warning, fmt.Sprintf("no file watcher is left (%v), so gates will poll", err),
			"raise fs.inotify.max_user_instances")
		return
	}
	watcher.Close()
}

// forgottenAfter is how long a worker may stay closed before doctor suggests a prune.
const forgottenAfter = 24 * time.Hour

func (f *findings) addLeftover(detail, fix string) { f.add("leftovers", warning, detail, fix) }

// checkLeftovers looks through every repository's state. The repository that doctor was run in is here, or nil.
func (f *findings) checkLeftovers(ctx context.Context, home string, here *worktree.Repo) {
	before := len(*f)
	ledgers, err := ledger.All(home)
	if err != nil {
		f.addError("state", problem, err, "move that folder away")
	}
	// If this repository has been moved, its ledger's files may still name the old place.
	var ours *ledger.Ledger
	if here != nil {
		ours, _ = ledgerOf(home, here) // All has reported any error
	}
	for _, l := range ledgers {
		if ours != nil && ours.Key == l.Key {
			l = ours
		}
		if err := l.CheckFormat(); err != nil {
			f.addError("state", warning, err, "")
		}
		f.checkLedger(ctx, l)
	}
	if len(*f) == before {
		f.ok("leftovers", "none")
	}
}

func (f *findings) checkLedger(ctx context.Context, l *ledger.Ledger) {
	workers, err := l.List()
	if err != nil {
		f.addError("state", problem, err, "make that folder readable")
		return
	}
	if _, err := os.Stat(l.Checkout); err != nil {
		f.addMissingRepo(l, workers)
		return
	}
	repo, err := worktree.Open(ctx, l.Checkout)
	if err != nil {
		f.addLeftover(fmt.Sprintf("%s is the state of a repository that does not open: %v", l.Dir(), err),
			"run doctor in "+l.Checkout)
		return
	}
	hasWorker := map[string]bool{}
	forgotten := 0
	needsRepair := false
	for _, w := range workers {
		if w.Pruned() {
			if machine := w.MachineWithFiles(); machine != "" {
				f.addLeftover(fmt.Sprintf("machine %s still has files of %s, which is pruned", machine, w.Name),
					command(w.Ledger, "prune", "--apply"))
			}
			continue
		}
		hasWorker[w.Name] = true
		f.checkWorker(repo, w)
		needsRepair = needsRepair || repo.NeedsRepair(w.Worktree())
		if w.Closed() && time.Since(w.UpdatedAt) > forgottenAfter {
			forgotten++
		}
	}
	if needsRepair {
		f.addLeftover(l.Checkout+" was moved, so git fails inside its workers' worktrees",
			shellquote.Join("git", "-C", l.Checkout, "worktree", "repair"))
	}
	if forgotten > 0 {
		f.addLeftover(fmt.Sprintf("%d workers closed over a day ago still have worktrees", forgotten),
			command(l, "prune"))
	}
	trees, _ := os.ReadDir(l.TreesDir()) // if it cannot be read, each worker's worktree was reported above
	for _, tree := range trees {
		if !hasWorker[tree.Name()] {
			f.addLeftover("no worker accounts for "+filepath.Join(l.TreesDir(), tree.Name()),
				`take what you need from it, delete it, and run "git worktree prune"`)
		}
	}
}

func (f *findings) addMissingRepo(l *ledger.Ledger, workers []*ledger.Worker) {
	f.addLeftover(fmt.Sprintf("%s is the state of %s, which is gone", l.Dir(), l.Checkout),
		"if it was moved, run doctor in its new place; "+
			"else take what you need from trees/ in that folder, and delete it")
	for _, w := range workers {
		if w.DevServer() != nil {
			f.addLeftover(fmt.Sprintf("the dev server of %s of %s is still running", w.Name, l.Checkout), command(l, "dev", "--stop", w.Name))
		}
		if w.Live {
			// State is found by the repository's path, so an empty repository there is enough.
			stop := shellquote.Join("git", "init", l.Checkout) + " && " + command(l, "stop", "--force", w.Name)
			f.addLeftover(fmt.Sprintf("worker %s of %s is still running", w.Name, l.Checkout),
				"if the repository was moved, stop it from the new place; if deleted: "+stop)
		}
	}
}

func (f *findings) checkWorker(repo *worktree.Repo, w *ledger.Worker) {
	if w.LoadErr != nil {
		f.addError("leftovers", warning, w.LoadErr, "")
		return
	}
	if !w.StartedHere() {
		return
	}
	discard := command(w.Ledger, "prune", w.Name, "--discard", "--apply")
	err := repo.CheckLink(w.Worktree())
	switch {
	case errors.Is(err, worktree.ErrUnlinked):
		f.addLeftover(err.Error(), fmt.Sprintf("run %s, copy what you need from that folder, delete it, and run %s",
			command(w.Ledger, "stop", w.Name), discard))
	case err != nil:
		f.addLeftover("the worktree of "+w.Name+" was deleted",
			fmt.Sprintf("%s makes it again; %s forgets it", command(w.Ledger, "resume", w.Name), discard))
	}
	if left := strays(w); len(left) > 0 {
		f.addLeftover(fmt.Sprintf("%s has ended, but %d of its processes run on, such as pid %d",
			w.Name, len(left), left[0].PID), command(w.Ledger, "stop", w.Name))
	}
}

// command returns a wavedeck command line that works on the ledger's repository from any folder.
func command(l *ledger.Ledger, args ...string) string {
	return shellquote.Join(append([]string{"wavedeck", "-C", l.Checkout}, args...)...)
}

// strays lists the processes that have outlived a worker's host. A stopped worker has none, because stop ended them.
func strays(w *ledger.Worker) []proc.Process {
	if w.Live || !w.StoppedAt.IsZero() {
		return nil
	}
	left, _ := machine.Of(w).Processes().Find() // none can be named if the process table cannot be read
	return left
}
