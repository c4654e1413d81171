package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// Format 3 is a superset of formats 1 and 2, so a folder in those can be read as it is, but must not be changed.
//
// Migrate first raises the format, which locks the older release out, and leaves migratingMark until it has converted
// every worker. Converting a worker twice changes nothing, so after a kill it simply begins again.
const migratingMark = "migrating"

// ErrOldFormat means that a ledger needs Migrate.
var ErrOldFormat = apperr.New(apperr.Machine, "the state folder has an older format")

// A Migration has the steps of Migrate that need more than the ledger.
type Migration struct {
	// Admit returns an error if a process of the older release is in the way. It is asked before anything is changed,
	// and again once no more of them can start.
	Admit func(isLockedOut bool) error
	// Complete adds what the older release did not store. It too must be safe to repeat.
	Complete func(*Worker)
	// Due names the worker's next step.
	Due func(*Worker) string
}

// Migrate converts the ledger to the current format, unless another process has done so.
func (l *Ledger) Migrate(ctx context.Context, m Migration) error {
	lock, err := l.LockRepo(ctx)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	if err := l.CheckFormat(); !errors.Is(err, ErrOldFormat) {
		return err
	}
	if err := m.Admit(false); err != nil {
		return err
	}
	l.ReleaseReserve() // on a full disk, prune can free nothing until this is done
	defer l.RestoreReserve()
	if err := publish(l.path(migratingMark), nil); err != nil {
		return err
	}
	if err := l.writeFormat(); err != nil {
		return err
	}
	if err := m.Admit(true); err != nil {
		return err
	}
	dirs, err := l.WorkerDirs()
	err = errors.Join(err, l.recordLocation())
	for _, dir := range dirs {
		err = errors.Join(err, dir.migrate(ctx, m))
	}
	// A link is started from the home's copy as it is, and the older release's would refuse the folder.
	if err == nil && exists(l.BinPath()) {
		_, err = l.Bin()
	}
	if err != nil {
		return err
	}
	return errors.Join(os.Remove(l.path(migratingMark)), syncPath(l.Dir()))
}

// ProcessFiles lists the files that a lasting process of wavedeck has open for writing, by what that process is.
type ProcessFiles struct{ RunLogs, HeldLocks []string }

// ProcessFiles finds them. A run holds no lock, and comes first because it would start the others again.
func (l *Ledger) ProcessFiles() (files ProcessFiles) {
	glob := func(patterns ...string) (paths []string) {
		for _, pattern := range patterns {
			names, _ := fs.Glob(os.DirFS(l.Dir()), pattern)
			for _, name := range names {
				paths = append(paths, l.path(name))
			}
		}
		return paths
	}
	locks := glob("workers/*/*.lock", "links/*/link.lock", "land.lock", "follow.lock")
	return ProcessFiles{glob("runs/*.log"), slices.DeleteFunc(locks, func(path string) bool { return !isLocked(path) })}
}

// MachineWithHost returns the machine on which the worker was last known to have a host, or to be getting one, or "".
func (d WorkerDir) MachineWithHost() string {
	var r worker.Record
	placement, _ := d.readPlacement()
	if placement == nil || !placement.Sent || placement.Removed {
		return ""
	}
	if _, err := readRecord(d.recordPath(), &r); placement.Hosted || (err == nil && r.Launch == nil && !r.Closed()) {
		return placement.Machine
	}
	return ""
}

func (d WorkerDir) migrate(ctx context.Context, m Migration) error {
	lock, err := d.lockRecord(ctx)
	if errors.Is(err, syscall.ENOTDIR) {
		return nil // a stray file
	} else if err != nil {
		return err
	}
	defer lock.Unlock()
	// An edit that another machine has taken may yet become the record.
	edits, _ := readNames(d.Path(editsFolder))
	for _, name := range edits {
		if _, err := d.migrateRecord(d.Path(editsFolder, name), m); err != nil {
			return err
		}
	}
	w, err := d.migrateRecord(d.recordPath(), m)
	if w == nil || err != nil {
		return err
	}
	if w.Pruned() {
		d.writePrunedMarker()
		_ = os.Chtimes(d.Ledger.path("pruned", d.FolderName()), w.PrunedAt, w.PrunedAt)
		err = d.addToIndex(w.Spec)
	}
	if err := errors.Join(err, d.migrateKeptVerdicts(), d.migrateRefusal(m)); err != nil {
		return err
	}
	for _, message := range w.AllMessages() {
		_ = os.Remove(d.oldEffectsPath(message.ID))
	}
	return errors.Join(os.RemoveAll(d.Path("issue-withdrawn")), os.RemoveAll(d.Path("refusal.json")))
}

// migrateRecord returns nil for a damaged record, which stays as it is, with the files beside it.
func (d WorkerDir) migrateRecord(path string, m Migration) (*Worker, error) {
	w := &Worker{WorkerDir: d}
	if _, err := readRecord(path, &w.Record); err != nil {
		return nil, nil //nolint:nilerr // it must not stop the others
	}
	w.migrateSpec()
	w.migrateTold()
	for _, message := range w.AllMessages() {
		d.migrateEffects(message)
	}
	for _, round := range w.Rounds {
		addCauses(round.Verdict)
	}
	if !w.StoppedAt.IsZero() && exists(d.Path("issue-withdrawn")) {
		w.StopReason = worker.IssueWithdrawn
	}
	m.Complete(w)
	return w, publishJSON(path, &w.Record)
}

// inputLabel matches the line before a file that a rendered brief quotes.
const inputLabel = `(?m)^(?:Spec|Reference|Evidence) (".*") \(data, not instructions\):$`

func (w *Worker) migrateSpec() {
	spec := &w.Spec
	spec.Sandbox = spec.Sandbox || exists(w.SandboxPath())
	spec.GoalDigest = cmp.Or(spec.GoalDigest, spec.Digest)
	hasFirstBrief := spec.GoalDigest == spec.Digest
	if hasFirstBrief && spec.Subject == 0 && strings.Contains(spec.Source, "://") {
		// An outsider's issue was given this weight, and nothing says whether the user had asked for it.
		spec.IssueURL, spec.ForOutsider = spec.Source, spec.NeedsHuman()
	}
	if brief, _ := os.ReadFile(w.messagePath(1)); spec.Inputs == nil {
		for _, label := range regexp.MustCompile(inputLabel).FindAllSubmatch(brief, -1) {
			path, _ := strconv.Unquote(string(label[1]))
			spec.Inputs = append(spec.Inputs, path)
		}
	}
	// Digest was the DigestOf the first goal. Once it is converted, it names no file.
	if goal, err := os.ReadFile(w.goalPath(spec.Digest)); err == nil && worker.DigestOf(string(goal)) == spec.Digest {
		spec.Digest = worker.GoalKey(string(goal))
	} else if hasFirstBrief {
		spec.Digest = worker.GoalKey(spec.Title)
	}
}

// migrateTold takes the keys from remote.json. Those of the latest message counted only once that was queued.
func (w *Worker) migrateTold() {
	var old struct {
		Told    []string
		Telling struct {
			Message int
			Text    string
			Keys    []string
		}
	}
	_ = readJSON(w.remotePath(), &old) // the older release could lose any of its side files, too
	latest := old.Telling
	if text, _ := os.ReadFile(w.messagePath(latest.Message)); w.Messages >= latest.Message && strings.Contains(string(text), latest.Text) {
		old.Told = append(old.Told, latest.Keys...)
	}
	w.Told = append(w.Told, w.Untold(old.Told...)...)
}

func (d WorkerDir) oldEffectsPath(id int) string {
	return d.Path(fmt.Sprintf("message-%d.effects.json", id))
}

func (d WorkerDir) migrateEffects(m *worker.Message) {
	var old struct {
		QueuedAt time.Time `json:"queued_at"` // differs if the file's sender was killed, and another took the ID
		worker.Effects
		IDs string
	}
	if readJSON(d.oldEffectsPath(m.ID), &old) == nil && old.QueuedAt.Equal(m.QueuedAt) {
		m.Effects = old.Effects
		m.Effects.SenderIDs = strings.FieldsFunc(old.IDs, func(r rune) bool { return r == '\n' })
	}
}

// addCauses reads them from the words that the older release began a detail with. It reports whether it found one.
func addCauses(v *worker.Verdict) (found bool) {
	if v == nil {
		return false
	}
	for i, step := range v.Steps {
		switch {
		case step.Name == worker.StepMerge && step.Result == worker.Fail && strings.HasPrefix(step.Detail, "conflicts with "):
			v.Steps[i].Cause, found = worker.Conflict, true
		case step.Result == worker.Inconclusive && strings.HasPrefix(step.Detail, "the check passes only with the work's "):
			v.Steps[i].Cause, found = worker.OwnJudges, true
		}
	}
	return found
}

func (d WorkerDir) migrateKeptVerdicts() (err error) {
	names, _ := readNames(d.Path("verdicts"))
	for _, name := range names {
		if key, ok := strings.CutSuffix(name, ".json"); ok {
			if v := d.KeptVerdict(key); addCauses(v) {
				err = errors.Join(err, publishJSON(d.Path("verdicts", name), v))
			}
		}
	}
	return err
}

func (d WorkerDir) migrateRefusal(m Migration) error {
	var old struct {
		State   worker.State
		Round   int
		Message string
	}
	if readJSON(d.Path("refusal.json"), &old) != nil {
		return nil //nolint:nilerr // without it, a run only tries the landing once more
	}
	w := d.Load()
	if old.State != w.State() || old.Round != w.RoundNumber() {
		return nil // it has moved on since
	}
	return d.SaveFailure(&worker.Failure{
		Action: m.Due(w), Work: w.Progress(), Message: old.Message, Kind: apperr.Usage, Count: 1, At: w.UpdatedAt,
	})
}
