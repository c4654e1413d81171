//go:build machines

package e2e_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// checkRecords reads the record of every worker in a state folder, pruned or not. It compares those that are complete
// with what each agent's own transcript shows.
func (d *drill) checkRecords(home string, isComplete func(worker.Record) bool) {
	files, err := filepath.Glob(home + "/*/workers/*/worker.json")
	d.must(err)
	for _, file := range files {
		var record worker.Record
		d.must(json.Unmarshal([]byte(d.read(file)), &record))
		for commit, verdict := range record.PublishedOn {
			d.verdicts[commit] = cmp.Or(d.verdicts[commit], verdict)
		}
		folder := filepath.Dir(file)
		machine, transcript := d.transcriptOf(filepath.Base(folder))
		if machine != "" {
			d.counts["workers on "+machine]++
		}
		if len(record.Rounds) > 0 && !record.Spec.Sandbox {
			d.T.Errorf("%s had no sandbox", folder)
		}
		d.countRounds(record)
		if isComplete(record) {
			d.checkTranscript(record, transcript, folder)
		}
	}
	for path, held := range d.transcripts { // a later state folder may use the same names
		held.folder = ""
		d.transcripts[path] = held
	}
}

func (d *drill) countRounds(record worker.Record) {
	for _, round := range record.Rounds {
		d.counts["rounds of kind "+string(round.Kind)]++
		switch v := round.Verdict; {
		case v == nil:
		case v.Flaky:
			d.counts["verdicts: flaky"]++
		case v.ChangesJudges():
			d.counts["verdicts: changed tests"]++
		case v.Result != worker.Pass:
			d.counts[fmt.Sprint("verdicts: ", v.Problem().Name, " did not pass")]++
		}
	}
}

var reportToken = regexp.MustCompile(`issue-\d+\.\d+\.\d+`)

// checkTranscript checks that each message was typed once at most, and that the worker's folder here has each report.
func (d *drill) checkTranscript(record worker.Record, transcript, folder string) {
	stored := fmt.Sprint(d.readAll(folder, func(path string) bool { return strings.Contains(path, "/drop/") || strings.Contains(path, "/rounds/") }))
	typed := 0
	for line := range strings.Lines(transcript) {
		var entry struct{ Role, Text string }
		d.must(json.Unmarshal([]byte(line), &entry))
		if entry.Role == "user" && !strings.HasPrefix(entry.Text, "Reminder from wavedeck") {
			typed++
		}
		if token := reportToken.FindString(entry.Text); entry.Role == "result" && strings.Contains(entry.Text, "reported:") {
			d.counts["reports"]++
			if !strings.Contains(stored, token) {
				d.T.Errorf("the report %s is lost", token)
			}
		}
	}
	d.counts["messages typed"] += typed
	if typed > len(record.Rounds) || typed == 0 && len(record.PublishedOn) > 0 {
		d.T.Errorf("%s got %d messages in %d rounds:\n%s", folder, typed, len(record.Rounds), transcript)
	}
}

// farWorkers is the folder of workers in the home of another machine.
const farWorkers = ".wavedeck/state/*/workers"

// A heldTranscript is an agent's own file. While it is open it can be read, even after a prune has deleted it.
type heldTranscript struct {
	*os.File
	machine, folder string
}

// holdTranscripts opens the agents' files on every machine, for the workers whose folders match a pattern.
func (d *drill) holdTranscripts(pattern string) {
	for machine, workers := range map[string]string{
		"this machine": d.Home + "/*/workers", "alpha": d.homes + "/alpha/" + farWorkers, "beta": d.homes + "/beta/" + farWorkers,
		"the cluster": d.homes + "/volumes/*/" + farWorkers,
	} {
		folders, err := filepath.Glob(workers + "/" + pattern)
		d.must(err)
		for _, folder := range folders {
			d.must(filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error { // a prune removes folders meanwhile
				if isTranscript, _ := filepath.Match("scripted-*.jsonl", filepath.Base(path)); !isTranscript || d.transcripts[path].File != nil {
					return nil
				}
				if file, err := os.Open(path); err == nil {
					d.T.Cleanup(func() { _ = file.Close() })
					d.transcripts[path] = heldTranscript{file, machine, filepath.Base(folder)}
				}
				return nil
			}))
		}
	}
}

// transcriptOf reads all the conversations of the worker with this folder.
func (d *drill) transcriptOf(folder string) (machine, transcript string) {
	for _, held := range d.transcripts {
		if held.folder == folder {
			content, err := io.ReadAll(held)
			d.must(err)
			machine, transcript = held.machine, transcript+string(content)
		}
	}
	return machine, transcript
}

func (d *drill) checkThatAllHappened() {
	all := []string{
		"workers on this machine", "workers on alpha", "workers on beta", "workers on the cluster",
		"questions answered", "requests for changes", "nits",
		"verdicts: changed tests", "verdicts: check did not pass", "verdicts: secrets did not pass",
		"rounds of kind " + string(worker.MessageCarryOn), "rounds of kind " + string(worker.MessageMerge), "secrets masked",
		"fault: main broken", "fault: main red in CI", "fault: Gitea killed", "fault: state folder lost",
	}
	for _, kind := range d.faultKinds() {
		all = append(all, kind.name)
	}
	never := slices.DeleteFunc(all, func(what string) bool { return d.counts[what] > 0 })
	if !d.runSaid("exit status 75") { // the verdict is not called flaky if the base has moved before the next run
		never = append(never, "a check that flakes")
	}
	if len(never) > 0 {
		d.T.Errorf("these never happened: %q", never)
	}
}
