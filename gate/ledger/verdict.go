package ledger

import (
	"encoding/json"
	"os"
	"slices"
	"time"
)

// A Result is how a verdict, or one step of it, came out.
type Result string

// The results.
const (
	Pass         Result = "pass"
	Fail         Result = "fail"
	Inconclusive Result = "inconclusive"
)

// A Snapshot is a commit of a worktree as it stood. Equal snapshots have equal trees, not equal commits.
type Snapshot struct {
	Commit string `json:"commit"`
	Tree   string `json:"tree"`
}

// A Verdict is what wavedeck itself found on one snapshot.
type Verdict struct {
	Snapshot
	Key    string        `json:"key"` // of the tree, the base and the checks
	Result Result        `json:"result"`
	Steps  []VerdictStep `json:"steps"`
	Output string        `json:"output,omitempty"` // the end of a failed check's output
	Report string        `json:"report,omitempty"` // the ID of the report that stood when the snapshot was taken
	At     time.Time     `json:"at"`
}

// A VerdictStep is one named step of a verdict.
type VerdictStep struct {
	Name   string `json:"name"`
	Result Result `json:"result"`
	Detail string `json:"detail"`
}

// An Acceptance closes a round on one snapshot.
type Acceptance struct {
	Snapshot
	By        string    `json:"by"`
	Unchecked bool      `json:"unchecked,omitempty"`
	At        time.Time `json:"at"`
}

// A Landing puts a snapshot's change on a branch as one commit.
type Landing struct {
	Snapshot Snapshot  `json:"snapshot"`
	Branch   string    `json:"branch"`
	Commit   string    `json:"commit"` // the new tip
	At       time.Time `json:"at"`
}

// LastVerdict returns the newest verdict of any round, or nil.
func (r *Record) LastVerdict() *Verdict {
	for _, round := range slices.Backward(r.Rounds) {
		if round.Verdict != nil {
			return round.Verdict
		}
	}
	return nil
}

// LastLanding returns the newest landing of any round, or nil.
func (r *Record) LastLanding() *Landing {
	for _, round := range slices.Backward(r.Rounds) {
		if round.Landed != nil {
			return round.Landed
		}
	}
	return nil
}

// KeepVerdict stores a verdict under its key, so that the same work is not checked twice.
func (r Ref) KeepVerdict(v *Verdict) error {
	if err := os.MkdirAll(r.Path("verdicts"), 0o700); err != nil {
		return err
	}
	return publishJSON(r.Path("verdicts", v.Key+".json"), v)
}

// KeptVerdict returns the verdict stored under key. It is nil if there is none, or a damaged one: checking again
// makes it anew.
func (r Ref) KeptVerdict(key string) *Verdict {
	data, _ := os.ReadFile(r.Path("verdicts", key+".json"))
	var v Verdict
	if json.Unmarshal(data, &v) != nil || v.Key != key {
		return nil
	}
	return &v
}
