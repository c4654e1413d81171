package settings

import (
	"iter"
	"reflect"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// LookEvery is how often a Keeper is to look. A change counts once two looks agree, since a file may be half written.
const LookEvery = time.Second

// InForce is Of for what is done for a worker. While a watching run is alive, it returns the settings that the run's
// Keeper has accepted. If the files have just changed, it waits for the Keeper to judge them.
func InForce(l *ledger.Ledger) (Settings, error) {
	for giveUp := time.Now().Add(4 * LookEvery); ; time.Sleep(LookEvery / 10) {
		kept := l.RunSettings()
		if kept == nil || kept.UserFile != UserFile() {
			return Of(l)
		}
		now, _ := readFiles(l.Checkout) // the Keeper tells of the error
		if slices.Equal(now, kept.Seen) || time.Now().After(giveUp) {
			return parseKept(l, kept.Good, kept.Approved)
		}
	}
}

// parseKept takes the commands from approved, for as long as the files have one that is not.
func parseKept(l *ledger.Ledger, files []ledger.SettingsFile, approved *string) (Settings, error) {
	s, err := parse(l.Checkout, files, l.IsApproved, nil)
	if err == nil && s.HasPendingCommands() && approved != nil {
		return parse(l.Checkout, files, l.IsApproved, approved)
	}
	return s, err
}

// withOldCommands lists a project's keys, but those of old wherever a command was added, changed or removed. Commands
// work together, so they all change at one moment. Both texts have been parsed without an error.
func (s *Settings) withOldCommands(file ledger.SettingsFile, old string) iter.Seq2[entry, error] {
	return func(yield func(entry, error) bool) {
		isCommand := map[string]bool{}
		for e := range entries(file.Text) {
			isCommand[e.canonicalName()] = s.riskOf(file.Path, e) == runs
			if !e.isHeading && !isCommand[e.canonicalName()] && !yield(e, nil) {
				return
			}
		}
		for e := range entries(old) {
			isWanted, isInNew := isCommand[e.canonicalName()]
			if !isInNew {
				isWanted = s.riskOf(file.Path, e) == runs
			}
			if !e.isHeading && isWanted && !yield(e, nil) {
				return
			}
		}
	}
}

// A Keeper follows the settings files for a watching run, and decides what InForce returns.
type Keeper struct {
	Ledger *ledger.Ledger
	// Check finds the mistakes that parsing does not.
	Check func(Settings) error
	// ApproveOwn approves what the user has written into the files.
	ApproveOwn func()

	kept, saved ledger.RunSettings
	hasBegun    bool
	lastLook    []ledger.SettingsFile
	problem     error
	lock        *ledger.Lock
}

// Look reads the files, and reports whether it has taken a change. The problem says why they are not wholly in force.
func (k *Keeper) Look() (isChanged bool, problem error) {
	now, err := readFiles(k.Ledger.Checkout)
	isSettled, isNew := slices.Equal(now, k.lastLook), !slices.Equal(now, k.kept.Seen)
	k.lastLook = now
	if !k.hasBegun || (isSettled && (isNew || err != nil || k.problem != nil)) {
		if isNew {
			k.ApproveOwn()
		}
		before := k.kept
		if k.kept.Seen = now; err == nil {
			err = k.judge(now)
		}
		k.problem = err
		isChanged = k.hasBegun && (!slices.Equal(before.Good, k.kept.Good) || before.Approved != k.kept.Approved)
		k.hasBegun, k.kept.UserFile = true, UserFile()
	}
	k.save()
	return isChanged, k.problem
}

func (k *Keeper) judge(files []ledger.SettingsFile) error {
	if !k.hasBegun {
		k.kept.Good = files // there are no others
	}
	s, err := parseKept(k.Ledger, files, k.kept.Approved)
	if err == nil {
		err = k.Check(s)
	}
	if err != nil {
		return apperr.Errorf("%w", err).WithHint("the run keeps the settings that it had until that is mended")
	}
	k.kept.Good = files
	if s, _ = parse(k.Ledger.Checkout, files, k.Ledger.IsApproved, nil); s.HasPendingCommands() {
		return apperr.Errorf("%s has commands that are not approved, so the run keeps those that it had", FileName).
			WithHint(`"wavedeck trust" shows them`)
	}
	k.kept.Approved = new("")
	if i := slices.IndexFunc(files, func(f ledger.SettingsFile) bool { return IsProjectFile(f.Path) }); i >= 0 {
		k.kept.Approved = &files[i].Text
	}
	return nil
}

// save is tried again at the next look if another run has the lock, or the disk is full.
func (k *Keeper) save() {
	if k.lock == nil {
		k.lock, _ = k.Ledger.TryRunSettings()
	}
	if k.lock != nil && !reflect.DeepEqual(k.kept, k.saved) && k.Ledger.SaveRunSettings(k.kept) == nil {
		k.saved = k.kept
	}
}

// Close leaves the files themselves in force.
func (k *Keeper) Close() {
	if k.lock != nil {
		k.lock.Unlock()
	}
}
