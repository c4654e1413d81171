package ledger

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// WorkerDir is one worker's folder. The folder's name holds the number and the name, so both outlive a damaged record.
type WorkerDir struct {
	Ledger *Ledger
	Number int
	Name   string
}

func (r WorkerDir) base() string { return strconv.Itoa(r.Number) + "-" + r.Name }

// Path names the worker's folder, or a file in it.
func (r WorkerDir) Path(parts ...string) string {
	return filepath.Join(append([]string{r.Ledger.Home, r.Ledger.Key, "workers", r.base()}, parts...)...)
}

// Worktree is where the worker's worktree is, once it has started and until it is pruned.
func (r WorkerDir) Worktree() string { return r.Ledger.path("trees", r.Name) }

// ReportsDir is the only folder outside its worktree that the worker writes.
func (r WorkerDir) ReportsDir() string { return r.Path("drop") }

// BriefFile holds the current round's text.
func (r WorkerDir) BriefFile() string { return r.Path("brief.md") }

// ID is how other workers' records name this worker.
func (r WorkerDir) ID() WorkerID { return WorkerID{Number: r.Number, Repo: r.Ledger.Key} }

// OwnerID is where the outcomes of this worker's own workers return.
func (r WorkerDir) OwnerID() OwnerID { return OwnerID{Owner: r.Name, Repo: r.Ledger.Key} }

func (l *Ledger) parseWorkerDir(base string) (WorkerDir, bool) {
	digits, name, _ := strings.Cut(base, "-")
	number, err := strconv.Atoi(digits)
	return WorkerDir{l, number, name}, err == nil && name != ""
}

// WorkerDirAt returns the worker whose folder is dir.
func WorkerDirAt(dir string) (WorkerDir, error) {
	l, err := At(filepath.Dir(filepath.Dir(dir)))
	if err != nil {
		return WorkerDir{}, err
	}
	ref, ok := l.parseWorkerDir(filepath.Base(dir))
	if !ok {
		return WorkerDir{}, fmt.Errorf("%s is not a worker's folder", dir)
	}
	return ref, nil
}

// WorkerDirs lists every worker ever filed, by number, without reading any.
func (l *Ledger) WorkerDirs() ([]WorkerDir, error) { return l.dirsExcept(nil) }

// activeDirs leaves out the workers marked as settled. A settled worker may lack the mark; no other has it.
func (l *Ledger) activeDirs() ([]WorkerDir, error) {
	closed, err := readNames(l.path("closed"))
	if err != nil {
		return nil, err
	}
	return l.dirsExcept(closed)
}

func (l *Ledger) dirsExcept(sorted []string) ([]WorkerDir, error) {
	names, err := readNames(l.path("workers"))
	var refs []WorkerDir
	for _, name := range names {
		if _, skip := slices.BinarySearch(sorted, name); skip {
			continue
		}
		if ref, ok := l.parseWorkerDir(name); ok {
			refs = append(refs, ref)
		}
	}
	slices.SortFunc(refs, func(a, b WorkerDir) int { return cmp.Compare(a.Number, b.Number) })
	return refs, err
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
	refs, err := l.WorkerDirs()
	if err != nil {
		return nil, err
	}
	index := make(map[string]WorkerDir, 2*len(refs))
	for _, ref := range refs {
		index[ref.Name], index[strconv.Itoa(ref.Number)] = ref, ref
	}
	var found []*Worker
	for _, name := range names {
		ref, ok := index[strings.TrimPrefix(name, "#")]
		if !ok {
			return nil, apperr.Errorf("no worker %q in %s", name, l.Checkout).WithHint(`"wavedeck ls" lists them`)
		}
		found = append(found, ref.Load())
	}
	return found, nil
}

// Get reads the worker with this number.
func (l *Ledger) Get(number int) (*Worker, error) { return l.Find(strconv.Itoa(number)) }

// List reads every worker, pruned ones too, by number.
func (l *Ledger) List() ([]*Worker, error) { return NewWatch().List(l) }

// ListOpen reads the workers that are not closed, at a cost that hardly grows with those that are.
func (l *Ledger) ListOpen() ([]*Worker, error) { return NewWatch().ListOpen(l) }

// ListActive is ListOpen, with at least those closed workers that still hold a scope.
func (l *Ledger) ListActive() ([]*Worker, error) { return NewWatch().list(l, true, l.activeDirs) }
