package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// WorkerDir is one worker's folder. The folder's name holds the number and the name, so both are known even
// if the record is damaged.
type WorkerDir struct {
	Ledger *Ledger
	Number int
	Name   string
}

// FolderName is the last part of Path.
func (d WorkerDir) FolderName() string { return strconv.Itoa(d.Number) + "-" + d.Name }

// Path names the worker's folder, or a file in it.
func (d WorkerDir) Path(parts ...string) string {
	// A run asks this of every worker at each change, so the part that is known to be clean is not cleaned again.
	folder := strings.TrimSuffix(d.Ledger.Home, "/") + "/" + d.Ledger.Key + "/workers/" + d.FolderName()
	if len(parts) == 0 {
		return folder
	}
	return filepath.Join(append([]string{folder}, parts...)...)
}

// Worktree is where the worker's worktree is, once it has started and until it is pruned.
func (d WorkerDir) Worktree() string { return d.Ledger.path("trees", d.Name) }

// ReportsDir is the only folder outside its worktree that the worker writes.
func (d WorkerDir) ReportsDir() string { return d.Path("drop") }

// BriefFile holds the current round's text.
func (d WorkerDir) BriefFile() string { return d.Path("brief.md") }

// ID is how other workers' records name this worker.
func (d WorkerDir) ID() worker.WorkerID { return worker.WorkerID{Number: d.Number, Repo: d.Ledger.Key} }

// OwnerID is the owner that gets the events of the workers that this worker dispatches.
func (d WorkerDir) OwnerID() worker.OwnerID { return worker.OwnerID{Owner: d.Name, Repo: d.Ledger.Key} }

func (l *Ledger) parseWorkerDir(base string) (WorkerDir, bool) {
	digits, name, _ := strings.Cut(base, "-")
	number, err := strconv.Atoi(digits)
	return WorkerDir{l, number, name}, err == nil && name != ""
}

// WorkerDirAt returns the worker whose folder is dir. With ErrOldFormat, the worker may still be read.
func WorkerDirAt(dir string) (WorkerDir, error) {
	l, err := At(filepath.Dir(filepath.Dir(dir)))
	if exceptOld(err) != nil {
		return WorkerDir{}, err
	}
	found, ok := l.parseWorkerDir(filepath.Base(dir))
	if !ok {
		return WorkerDir{}, fmt.Errorf("%s is not a worker's folder", dir)
	}
	return found, err
}

// WorkerDirs lists every worker, by number, without reading any record.
func (l *Ledger) WorkerDirs() ([]WorkerDir, error) { return l.dirsExcept("") }

// dirsExcept lists the workers by number, but for those that have a marker in the given folder, if any.
func (l *Ledger) dirsExcept(markers string) (dirs []WorkerDir, err error) {
	var marked []string
	if markers != "" {
		if marked, err = readNames(l.path(markers)); err != nil {
			return nil, err
		}
	}
	names, err := readNames(l.path("workers"))
	for _, name := range names {
		if _, skip := slices.BinarySearch(marked, name); skip {
			continue
		}
		if found, ok := l.parseWorkerDir(name); ok {
			dirs = append(dirs, found)
		}
	}
	slices.SortFunc(dirs, func(a, b WorkerDir) int { return cmp.Compare(a.Number, b.Number) })
	return dirs, err
}

// Find reads the worker with this number, or the newest with this name.
func (l *Ledger) Find(name string) (*Worker, error) {
	found, err := l.FindAll([]string{name})
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

// FindAll is Find for each name, in order.
func (l *Ledger) FindAll(names []string) ([]*Worker, error) {
	dirs, err := l.WorkerDirs()
	if err != nil {
		return nil, err
	}
	index := make(map[string]WorkerDir, 2*len(dirs))
	for _, dir := range dirs {
		index[dir.Name] = dir
		index[strconv.Itoa(dir.Number)] = dir
	}
	var workers []*Worker
	for _, name := range names {
		found, ok := index[strings.TrimPrefix(name, "#")]
		if !ok {
			return nil, l.noSuchWorker(name, dirs...)
		}
		workers = append(workers, found.Load())
	}
	return workers, nil
}

func (l *Ledger) noSuchWorker(name string, known ...WorkerDir) error {
	var names []string
	if _, err := strconv.Atoi(strings.TrimPrefix(name, "#")); err != nil { // a number is near to no name
		for _, dir := range slices.Backward(known) {
			names = append(names, dir.Name)
		}
	}
	return apperr.Errorf("no worker %q in %s%s", name, l.Checkout, text.Suggest(name, names)).WithHint(`"wavedeck ls" lists them`)
}

// Get reads the worker with this number.
func (l *Ledger) Get(number int) (*Worker, error) {
	dir, err := l.dirOf(number)
	if err != nil {
		return nil, err
	}
	return dir.Load(), nil
}

// GetOrNil is Get for a caller that treats any failure as a missing worker.
func (l *Ledger) GetOrNil(number int) *Worker {
	w, _ := l.Get(number)
	return w
}

// dirOf finds a worker's folder. A folder's name never changes, so it lists them only for a number that is new to it.
func (l *Ledger) dirOf(number int) (WorkerDir, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if dir, ok := l.searchNames(number); ok && exists(dir.Path()) {
		return dir, nil
	}
	var err error
	if l.workerNames, err = readNames(l.path("workers")); err != nil {
		return WorkerDir{}, err
	}
	if dir, ok := l.searchNames(number); ok {
		return dir, nil
	}
	return WorkerDir{}, l.noSuchWorker(strconv.Itoa(number))
}

func (l *Ledger) searchNames(number int) (WorkerDir, bool) {
	prefix := strconv.Itoa(number) + "-"
	i, _ := slices.BinarySearch(l.workerNames, prefix)
	if i == len(l.workerNames) || !strings.HasPrefix(l.workerNames[i], prefix) {
		return WorkerDir{}, false
	}
	return l.parseWorkerDir(l.workerNames[i])
}

// List reads every worker, pruned ones too, by number.
func (l *Ledger) List() ([]*Worker, error) { return NewWatch().List(l) }

// ListOpen reads the workers that are not closed, at a cost that hardly grows with those that are.
func (l *Ledger) ListOpen() ([]*Worker, error) { return NewWatch().ListOpen(l) }

// ListActive reads the open workers, and the closed ones that still reserve a scope. It may include other closed ones.
func (l *Ledger) ListActive() ([]*Worker, error) { return NewWatch().listActive(l) }

// The index finds a pruned worker by its goal or its source, so that nothing has to read them all. Each entry is an empty
// file named KEY.NUMBER. It is written before the record says that the worker is pruned.

// SourceKey is the key of the workers whose briefs came from a file or an issue.
func SourceKey(source string) string { return worker.DigestOf("source " + source) }

func (d WorkerDir) addToIndex(spec worker.Spec) error {
	folder := d.Ledger.path("index")
	err := os.MkdirAll(folder, 0o700)
	for _, entry := range d.indexEntries(spec) {
		err = errors.Join(err, os.WriteFile(entry, nil, 0o600))
	}
	return errors.Join(err, syncPath(folder))
}

func (d WorkerDir) indexEntries(spec worker.Spec) (paths []string) {
	for _, key := range []string{spec.Digest, SourceKey(spec.Source)} {
		paths = append(paths, d.Ledger.path("index", fmt.Sprint(key, ".", d.Number)))
	}
	return paths
}

// ListPruned reads the pruned workers that have one of the keys: a GoalKey or a SourceKey.
func (l *Ledger) ListPruned(keys ...string) (workers []*Worker, err error) {
	entries, err := l.index.get(func() ([]string, error) { return readNames(l.path("index")) }, l.path("index"))
	var numbers []int
	for _, key := range keys {
		i, _ := slices.BinarySearch(entries, key+".")
		for ; i < len(entries) && strings.HasPrefix(entries[i], key+"."); i++ {
			number, _ := strconv.Atoi(entries[i][len(key)+1:])
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	for _, number := range slices.Compact(numbers) {
		if w := l.GetOrNil(number); w != nil && w.Pruned() {
			workers = append(workers, w)
		}
	}
	return workers, err
}

// ListSince reads the workers that are not pruned, and those that were pruned at the given time or later.
func (l *Ledger) ListSince(since time.Time) ([]*Worker, error) {
	marked, err := readNames(l.path("pruned"))
	if err != nil {
		return nil, err
	}
	return NewWatch().ListExcept(l, slices.DeleteFunc(marked, func(name string) bool {
		info, err := os.Stat(l.path("pruned", name))
		return err != nil || !info.ModTime().Before(since)
	}))
}

// writePrunedMarker ignores errors, because the marker only saves readers time. A worker is pruned for good, so the
// marker goes only with its folder.
func (d WorkerDir) writePrunedMarker() {
	_ = os.MkdirAll(d.Ledger.path("pruned"), 0o700)
	_ = os.WriteFile(d.Ledger.path("pruned", d.FolderName()), nil, 0o600)
}

// SavedDir is where prune puts the ignored files that were written in the worktree.
func (d WorkerDir) SavedDir() string { return d.Path("ignored") }

// ListUnpruned reads the workers that are not pruned, at a cost that hardly grows with those that are.
func (l *Ledger) ListUnpruned() ([]*Worker, error) {
	dirs, err := l.unpruned.get(func() ([]WorkerDir, error) { return l.dirsExcept("pruned") }, l.path("workers"), l.path("pruned"))
	return slices.DeleteFunc(NewWatch().loadAll(dirs), (*Worker).Pruned), err
}

// ListUnpruned is the Ledger's method of that name, for workers that are watched.
func (w *Watch) ListUnpruned(l *Ledger) ([]*Worker, error) {
	marked, err := readNames(l.path("pruned"))
	if err != nil {
		return nil, err
	}
	workers, err := w.ListExcept(l, marked)
	return slices.DeleteFunc(workers, (*Worker).Pruned), err
}
