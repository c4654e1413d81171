package ledger

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Ref is one worker's folder. The folder's name holds the number and the name, so both outlive a damaged record.
type Ref struct {
	Ledger *Ledger
	Number int
	Name   string
}

func (r Ref) base() string { return strconv.Itoa(r.Number) + "-" + r.Name }

// Path names the worker's folder, or a file in it.
func (r Ref) Path(parts ...string) string {
	return filepath.Join(append([]string{r.Ledger.Home, r.Ledger.Key, "workers", r.base()}, parts...)...)
}

// Worktree is where the worker's worktree is, once it has started and until it is pruned.
func (r Ref) Worktree() string { return r.Ledger.path("trees", r.Name) }

// ReportsDir is the only folder outside its worktree that the worker writes.
func (r Ref) ReportsDir() string { return r.Path("drop") }

// BriefFile holds the current round's text.
func (r Ref) BriefFile() string { return r.Path("brief.md") }

// Pointer is how other workers' records name this worker.
func (r Ref) Pointer() Pointer { return Pointer{Number: r.Number, Repo: r.Ledger.Key} }

// Address is where the outcomes of this worker's own workers return.
func (r Ref) Address() Address { return Address{Owner: r.Name, Repo: r.Ledger.Key} }

func (l *Ledger) parseRef(base string) (Ref, bool) {
	digits, name, _ := strings.Cut(base, "-")
	number, err := strconv.Atoi(digits)
	return Ref{l, number, name}, err == nil && name != ""
}

// RefAt returns the worker whose folder is dir.
func RefAt(dir string) (Ref, error) {
	l, err := At(filepath.Dir(filepath.Dir(dir)))
	if err != nil {
		return Ref{}, err
	}
	ref, ok := l.parseRef(filepath.Base(dir))
	if !ok {
		return Ref{}, fmt.Errorf("%s is not a worker's folder", dir)
	}
	return ref, nil
}

// Refs lists every worker ever filed, by number, without reading any.
func (l *Ledger) Refs() ([]Ref, error) { return l.refsExcept(nil) }

// openRefs leaves out the workers marked as settled. A settled worker may lack the mark; no other has it.
func (l *Ledger) openRefs() ([]Ref, error) {
	closed, err := readNames(l.path("closed"))
	if err != nil {
		return nil, err
	}
	return l.refsExcept(closed)
}

func (l *Ledger) refsExcept(sorted []string) ([]Ref, error) {
	names, err := readNames(l.path("workers"))
	var refs []Ref
	for _, name := range names {
		if _, skip := slices.BinarySearch(sorted, name); skip {
			continue
		}
		if ref, ok := l.parseRef(name); ok {
			refs = append(refs, ref)
		}
	}
	slices.SortFunc(refs, func(a, b Ref) int { return cmp.Compare(a.Number, b.Number) })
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
	refs, err := l.Refs()
	if err != nil {
		return nil, err
	}
	index := make(map[string]Ref, 2*len(refs))
	for _, ref := range refs {
		index[ref.Name], index[strconv.Itoa(ref.Number)] = ref, ref
	}
	var found []*Worker
	for _, name := range names {
		ref, ok := index[strings.TrimPrefix(name, "#")]
		if !ok {
			return nil, fmt.Errorf("no worker %q in %s\nhint: \"wavedeck ls\" lists them", name, l.Checkout)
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

// ListUnsettled is ListOpen, with at least those closed workers that still hold a scope.
func (l *Ledger) ListUnsettled() ([]*Worker, error) { return NewWatch().list(l, true, l.openRefs) }
