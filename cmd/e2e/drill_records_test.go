package e2e_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// checkRecords compares wavedeck's records with what GitHub got, and with what each agent's own transcript shows.
func (d *drill) checkRecords() {
	transcripts, counts, landed := d.transcripts(), map[string]int{}, map[int]bool{}
	for _, w := range d.JSON(exitOK, "ls").Workers {
		folder := fmt.Sprint(w.Number, "-", w.Name)
		found, err := filepath.Glob(d.Home + "/*/workers/" + folder)
		d.must(err)
		var record worker.Record
		d.must(json.Unmarshal([]byte(d.read(found[0]+"/worker.json")), &record))

		typed, reported := d.checkTranscript(w.Name, record, transcripts[folder], found[0])
		counts["messages"] += typed
		counts["reports"] += reported
		counts["workers on "+cmp.Or(w.Machine, "local")]++
		if w.Sandbox {
			counts["sandboxed"]++
		}
		for _, round := range record.Rounds {
			counts["rounds of kind "+string(round.Kind)]++
		}
		if w.State != "landed" {
			continue
		}
		var issue int
		_, err = fmt.Sscanf(w.Name, "issue-%d", &issue)
		d.must(err)
		landed[issue] = true
		tree := d.hub.Bare.Git("rev-parse", d.merged[issue]+"^{tree}")
		if v := record.PublishedOn[d.merged[issue]]; v == nil || v.Result != worker.Pass || v.Merged != tree {
			d.T.Errorf("%s has no passing verdict on the head that was merged", w.Name)
		}
		equal(d.world, "the work of "+w.Name, d.hub.Bare.Git("show", fmt.Sprint("main:work/", issue)), "good")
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

// transcripts reads the agents' files on every machine. The keys are the names of the workers' folders.
func (d *drill) transcripts() map[string]string {
	byWorker := map[string]string{}
	for _, root := range []string{d.Home, d.homes + "/alpha", d.homes + "/beta", d.homes + "/volumes"} {
		for path, content := range d.readAll(root, transcriptPath.MatchString) {
			byWorker[transcriptPath.FindStringSubmatch(path)[1]] += content
		}
	}
	if len(byWorker) < d.issues {
		d.T.Fatalf("only %d workers have a transcript", len(byWorker))
	}
	return byWorker
}
