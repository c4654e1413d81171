package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// Another machine sends a Copy of a worker whenever that changes, and the link process stores it in the worker's local
// folder. The machine is not trusted with what was asked or what was checked: see copyHostFields.

// ErrDamagedCopy means that a machine's record of a worker cannot be used.
var ErrDamagedCopy = errors.New("a damaged record")

// A Copy is a worker as its machine has it.
type Copy struct {
	Worker   string `json:"worker"`   // the name of its folder
	Sequence int    `json:"sequence"` // orders the copies of one connection
	Missing  bool   `json:"missing,omitempty"`
	Damage   string `json:"damage,omitempty"` // why its record cannot be read

	worker.Known
	worker.MachineStatus
	Record  *worker.Record       `json:"record,omitempty"`  // nil if nothing has changed
	Reports map[int][]CopiedFile `json:"reports,omitempty"` // with their longer texts, by round

	HostLog []byte `json:"host_log,omitempty"`
	Screen  []byte `json:"screen,omitempty"` // the pane's log, once for each launch that has ended
}

// A CopiedFile keeps its time, because that orders reports.
type CopiedFile struct {
	Name string    `json:"name"`
	At   time.Time `json:"at"`
	Data []byte    `json:"data"`
}

// ScreenLog is the log of the worker's pane. It has a folder of its own, or each write would wake every gate and
// dashboard that watches the worker's.
func (d WorkerDir) ScreenLog() string { return d.Path("screen", "pane.log") }

// version changes with the record, and with the report that stands.
func (w *Worker) version() string {
	record, _ := json.Marshal(&w.Record) // it was read from JSON
	return worker.DigestOf(string(record) + w.FinalID())
}

// Copy returns what the other machine lacks of the worker, given what it knows.
func (w *Worker) Copy(known worker.Known) Copy {
	c := Copy{Worker: w.FolderName(), Missing: !exists(w.Path())}
	if w.LoadErr != nil {
		c.Damage = w.LoadErr.Error()
		return c
	}
	c.MachineStatus = worker.MachineStatus{Version: w.version(), Hosted: w.HasHost, Folder: w.Path(), Worktree: w.Worktree()}
	var reports []string
	for _, report := range w.Reports {
		reports = append(reports, report.ID)
	}
	digest := worker.DigestOf(fmt.Sprint(c.Version, c.Hosted, reports, w.Malformed))
	c.Known = worker.Known{Digest: digest, Round: w.LastOpened(), ScreenOf: known.ScreenOf}
	if c.Known == known {
		return c
	}
	c.Record, c.Reports = &w.Record, map[int][]CopiedFile{c.Round: w.copyReports(c.Round)}
	for round := max(known.Round, 1); round < c.Round; round++ {
		var paths []string
		for _, report := range w.FinalsOf(round) {
			paths = append(paths, report.Path)
		}
		c.Reports[round] = copyFiles(w.Spec.Output, paths)
	}
	hostLog, _ := os.ReadFile(w.Path("host.log"))
	c.HostLog = hostLog[:min(len(hostLog), 4<<10)]
	if w.Launch != nil && !w.Live && w.Launch.Token != known.ScreenOf {
		c.Screen, _ = os.ReadFile(w.ScreenLog())
		c.ScreenOf = w.Launch.Token
	}
	return c
}

// copyReports reads the files of the reports that were just scanned. The host may be moving them to the archive.
func (w *Worker) copyReports(round int) []CopiedFile {
	var names, paths []string
	for _, report := range w.Reports {
		names = append(names, report.File, report.Name)
	}
	for _, file := range w.Malformed {
		names = append(names, filepath.Base(file.Path))
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "" }) {
		paths = append(paths, filepath.Join(w.ReportsDir(), name), filepath.Join(w.archiveDir(round), name))
	}
	return copyFiles(max(w.Spec.Output, maxReport), paths)
}

// copyFiles passes over the paths that are not regular files within the limit.
func copyFiles(limit int, paths []string) (files []CopiedFile) {
	for _, path := range paths {
		if f, info, err := openRegular(path, limit); err == nil {
			data, _ := io.ReadAll(io.LimitReader(f, int64(limit)))
			f.Close()
			files = append(files, CopiedFile{filepath.Base(path), info.ModTime(), data})
		}
	}
	return files
}

// Store makes the worker's local folder like the copy. It is for the link process, one copy at a time.
//
// Reports go into their round's archive, and before the record. So no reader sees a round with another round's reports.
// A host's end goes last, so that none sees a dead worker without its report.
func (d WorkerDir) Store(c Copy) error {
	w := d.Load()
	if w.LoadErr != nil || !w.IsElsewhere() {
		return w.LoadErr
	}
	if c.Missing {
		return d.UpdatePlacement(func(placement *worker.Placement) {
			placement.Known, placement.Version, placement.Hosted = worker.Known{}, "", false
		})
	}
	if c.Record == nil && c.Damage == "" {
		return nil
	}
	if err := w.checkCopy(c); err != nil {
		err = fmt.Errorf("machine %q has %w of %q: %w", w.Placement.Machine, ErrDamagedCopy, w.Name, err)
		return errors.Join(err, d.MarkLost("its record is damaged over there"))
	}
	if err := d.storeFiles(c); err != nil {
		return err
	}
	if c.Hosted && !w.Placement.Hosted { // or the new launch would look dead
		if err := d.UpdatePlacement(func(placement *worker.Placement) { placement.Hosted = true }); err != nil {
			return err
		}
	}
	if err := w.storeRecord(c.Record); err != nil {
		return err
	}
	return d.UpdatePlacement(func(placement *worker.Placement) {
		if c.Usage == nil {
			c.Usage, c.TotalUsage = placement.Usage, placement.TotalUsage
		}
		placement.Known, placement.MachineStatus = c.Known, c.MachineStatus
		if c.Hosted {
			placement.Lost = ""
		}
	})
}

// MarkLost records that the worker's host on another machine has died, and how that is known.
func (d WorkerDir) MarkLost(why string) error {
	return d.UpdatePlacement(func(placement *worker.Placement) { placement.Hosted, placement.Digest, placement.Lost = false, "", why })
}

// checkCopy refuses a record whose fields would lead a local command astray.
func (w *Worker) checkCopy(c Copy) error {
	if c.Damage != "" {
		return errors.New(c.Damage)
	}
	if strings.Trim(c.Record.SetupTree, "0123456789abcdef") != "" || (len(c.Record.Rounds) > 0 && c.Record.Launch == nil) {
		return errors.New("no host wrote it")
	}
	for i, round := range w.Rounds {
		isJudged := round.Verdict != nil || round.Accepted != nil || round.Landed != nil
		if isJudged && (i >= len(c.Record.Rounds) || c.Record.Rounds[i].ID != round.ID) {
			return fmt.Errorf("round %d is missing", i+1)
		}
	}
	for _, round := range c.Record.Rounds {
		for _, report := range round.Finals {
			if report.File != "" && !isPlainName(report.File) {
				return fmt.Errorf("%q is not a report's file", report.File)
			}
		}
	}
	return nil
}

func isPlainName(name string) bool { return filepath.IsLocal(name) && name == filepath.Base(name) }

func (d WorkerDir) storeFiles(c Copy) error {
	for round, files := range c.Reports {
		if err := storeReports(d.archiveDir(round), files, round == c.Round); err != nil {
			return err
		}
	}
	err := os.WriteFile(d.Path("host.log"), c.HostLog, 0o600)
	if c.Screen != nil {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(d.ScreenLog()), 0o700), replaceFile(d.ScreenLog(), c.Screen))
	}
	return err
}

// storeReports writes the files that dir lacks, in their order. If they are all of the round, it removes any others.
func storeReports(dir string, files []CopiedFile, areAll bool) error {
	if len(files) == 0 && !areAll {
		return nil
	}
	others, err := readNames(dir)
	if err = errors.Join(err, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	for _, file := range files {
		others = slices.DeleteFunc(others, func(name string) bool { return name == file.Name })
		path, temp := filepath.Join(dir, file.Name), filepath.Join(dir, ".new")
		if !isPlainName(file.Name) || hasFile(path, file) {
			continue
		}
		err := errors.Join(replaceFile(temp, file.Data), os.Chtimes(temp, file.At, file.At))
		if err == nil {
			err = os.Rename(temp, path)
		}
		if err == nil {
			err = syncPath(dir)
		}
		if err != nil {
			return err
		}
	}
	if areAll {
		for _, name := range others {
			_ = os.Remove(filepath.Join(dir, name))
		}
	}
	return nil
}

func hasFile(path string, file CopiedFile) bool {
	info, err := os.Stat(path)
	if err != nil || !info.ModTime().Equal(file.At) {
		return false
	}
	data, _ := os.ReadFile(path)
	return bytes.Equal(data, file.Data)
}

// storeRecord joins the machine's record with the local one, or with the local edit that the machine has taken.
func (w *Worker) storeRecord(theirs *worker.Record) error {
	var taken *worker.Record
	if theirs.LastEdit != w.LastEdit {
		taken = readOrZero[*worker.Record](w.editPath(theirs.LastEdit))
	}
	err := w.rewrite(publish, func() error {
		before, _ := json.Marshal(&w.Record)
		if taken != nil {
			w.Record = *taken
		}
		copyHostFields(theirs, &w.Record)
		if after, _ := json.Marshal(&w.Record); bytes.Equal(before, after) {
			return ErrUnchanged
		}
		return nil
	})
	if err == nil && taken != nil {
		_ = os.Remove(w.editPath(theirs.LastEdit))
	}
	return err
}

// copyHostFields copies the fields that a host may change. All the others change only by a local edit: the spec, the
// branch, the fork, what came with each message, and every verdict, acceptance and landing.
func copyHostFields(r, local *worker.Record) {
	effects := map[int]worker.Effects{}
	for _, m := range local.AllMessages() {
		effects[m.ID] = m.Effects
	}
	rounds := slices.Clone(r.Rounds)
	for i := range rounds {
		var own worker.Round
		if i < len(local.Rounds) && local.Rounds[i].ID == rounds[i].ID {
			own = local.Rounds[i]
		}
		rounds[i].Verdict, rounds[i].Accepted, rounds[i].Landed = own.Verdict, own.Accepted, own.Landed
	}
	local.Rounds, local.Queue, local.Messages = rounds, slices.Clone(r.Queue), r.Messages
	for _, m := range local.AllMessages() {
		m.Effects = effects[m.ID]
	}
	local.Prepared, local.SetupLeft, local.SetupTree = r.Prepared, r.SetupLeft, r.SetupTree
	local.Launch, local.Conversation, local.Replaced = r.Launch, r.Conversation, r.Replaced
	local.UpdatedAt, local.StoppedAt = r.UpdatedAt, r.StoppedAt
}
