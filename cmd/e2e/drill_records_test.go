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

// records reads the record of every worker, pruned or not. The keys are the workers' folders.
func (d *drill) records() map[string]worker.Record {
	files, err := filepath.Glob(d.Home + "/*/workers/*/worker.json")
	d.must(err)
	records := map[string]worker.Record{}
	for _, file := range files {
		var record worker.Record
		d.must(json.Unmarshal([]byte(d.read(file)), &record))
		records[filepath.Dir(file)] = record
	}
	return records
}

// checkRecords compares wavedeck's records with what GitHub got, and with what each agent's own transcript shows.
func (d *drill) checkRecords() {
	d.holdTranscripts("")
	counts, landed := map[string]int{}, map[int]bool{}
	for folder, record := range d.records() {
		_, name, _ := strings.Cut(filepath.Base(folder), "-")
		machine, transcript := d.transcriptOf(filepath.Base(folder))
		typed, reported := d.checkTranscript(name, record, transcript, folder)
		counts["messages"] += typed
		counts["reports"] += reported
		counts["workers on "+cmp.Or(machine, "no machine")]++
		if record.Spec.Sandbox {
			counts["sandboxed"]++
		}
		for _, round := range record.Rounds {
			counts["rounds of kind "+string(round.Kind)]++
		}
		if !record.Accepted() || record.Current().Landed == nil {
			continue
		}
		if typed == 0 {
			d.T.Errorf("%s has no transcript", name)
		}
		var issue int
		_, err := fmt.Sscanf(name, "issue-%d", &issue)
		d.must(err)
		landed[issue] = true
		tree := d.hub.Bare.Git("rev-parse", d.merged[issue]+"^{tree}")
		if v := record.PublishedOn[d.merged[issue]]; v == nil || v.Result != worker.Pass || v.Merged != tree {
			d.T.Errorf("%s has no passing verdict on the head that was merged", name)
		}
		equal(d.world, "the work of "+name, d.hub.Bare.Git("show", fmt.Sprint("main:work/", issue)), "good")
	}
	equal(d.world, "issues that landed", len(landed), d.issues)
	d.T.Logf("The records show: %v", counts)
}

var reportedToken = regexp.MustCompile(`reported:(\S+)`)

// checkTranscript checks that each message was typed once at most, and that the worker's folder here has each report.
func (d *drill) checkTranscript(name string, record worker.Record, transcript, folder string) (typed, reported int) {
	stored := d.readAll(folder, func(path string) bool { return strings.Contains(path, "/drop/") || strings.Contains(path, "/rounds/") })
	for line := range strings.Lines(transcript) {
		var entry struct{ Role, Text string }
		d.must(json.Unmarshal([]byte(line), &entry))
		if entry.Role == "user" && !strings.HasPrefix(entry.Text, "Reminder from wavedeck") {
			typed++
		}
		if token := reportedToken.FindStringSubmatch(entry.Text); entry.Role == "result" && token != nil {
			reported++
			if !strings.Contains(fmt.Sprint(stored), token[1]) {
				d.T.Errorf("the report %s is lost", token[1])
			}
		}
	}
	if typed > len(record.Rounds) {
		d.T.Errorf("%s got %d messages in %d rounds:\n%s", name, typed, len(record.Rounds), transcript)
	}
	return typed, reported
}

var transcriptPath = regexp.MustCompile(`/workers/([^/]+)/.*scripted-[^/]*\.jsonl$`)

// A heldTranscript is an agent's own file. While it is open it can be read, even after a prune has deleted it.
type heldTranscript struct {
	*os.File
	machine, folder string
}

// holdTranscripts opens the agents' files on every machine, for the workers whose folders have these words in their names.
func (d *drill) holdTranscripts(words string) {
	roots := map[string]string{"local": d.Home, "alpha": d.homes + "/alpha", "beta": d.homes + "/beta", "cluster": d.homes + "/volumes"}
	for machine, root := range roots {
		d.must(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil //nolint:nilerr // a prune or a check removes folders meanwhile
			}
			isOtherWorker := filepath.Base(filepath.Dir(path)) == "workers" && !strings.Contains(entry.Name()+"-", words)
			if entry.IsDir() && (isOtherWorker || slices.Contains([]string{"trees", "pool", "checks", "objects"}, entry.Name())) {
				return fs.SkipDir
			}
			if match := transcriptPath.FindStringSubmatch(path); match != nil && d.transcripts[path].File == nil {
				file, err := os.Open(path)
				d.must(err)
				d.T.Cleanup(func() { _ = file.Close() })
				d.transcripts[path] = heldTranscript{file, machine, match[1]}
			}
			return nil
		}))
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
