package worker

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/sandbox"
)

// A Spec is what was asked of a worker. It is frozen at dispatch, and changed only by a further brief or by a
// message that changes the scope.
type Spec struct {
	Title  string   `json:"title"`            // the goal in one line
	Source string   `json:"source,omitempty"` // the brief's file
	Digest string   `json:"digest,omitempty"` // the GoalKey of its first brief
	Inputs []string `json:"inputs,omitempty"` // the files that brief names as its sources

	GoalDigest string `json:"goal_digest,omitempty"` // of the latest brief's goal; see ledger.Worker.Goal

	FixedKeys
	TaskKeys

	BaseBranch string `json:"base_branch,omitempty"` // the local branch to land on; empty if there is none
	After      []int  `json:"after,omitempty"`       // numbers of the workers that must be accepted first
	Subject    int    `json:"subject,omitempty"`     // in a paired review, the worker that it reviews
	Group      Group  `json:"group,omitzero"`

	// Seed is a commit on top of the worker's fork, with the files that it starts from. They count as its own change.
	Seed       string         `json:"seed,omitempty"`
	SeedWorker int            `json:"seed_worker,omitempty"` // the worker whose files those were, if any
	On         *CarriedBranch `json:"on,omitempty"`          // see Record.CarriedBranch

	BreakReason string `json:"break_reason,omitempty"` // what session-break said, if anything

	// The settings of these names as they were at dispatch. The main checkout may be on another branch by now.
	Critical []string `json:"critical,omitempty"`
	Deps     Deps     `json:"deps,omitzero"`
	Setup    []string `json:"setup,omitempty"`
	Teardown []string `json:"teardown,omitempty"`

	Kept *KeptSettings `json:"kept,omitempty"` // nil in a worker of an earlier release

	SandboxLimits SandboxLimits `json:"sandbox_limits,omitzero"`  // the project's, at dispatch
	PodIsSandbox  bool          `json:"pod_is_sandbox,omitempty"` // it has the key sandbox, and was placed in a pod

	Notify OwnerID   `json:"notify"`
	Parent *WorkerID `json:"parent,omitempty"` // the worker that dispatched this one
	From   string    `json:"from,omitempty"`   // the caller's ledger, if it is another repository's
}

// Deps are the settings deps and deps-inputs: commands whose result depends only on some tracked files.
type Deps struct {
	Commands []string `json:"commands,omitempty"`
	Inputs   []string `json:"inputs,omitempty"` // globs; if there are none, the lockfiles and manifests
}

// Key tells one Deps from another.
func (d Deps) Key() string { return fmt.Sprintf("%q %q", d.Commands, d.Inputs) }

// OwnerID names an owner in the ledger with the key Repo.
type OwnerID struct {
	Owner string `json:"owner"`
	Repo  string `json:"repo"`
}

// WorkerID names a worker in the ledger with the key Repo.
type WorkerID struct {
	Number int    `json:"number"`
	Repo   string `json:"repo"`
}

// SandboxLimits are the settings that tighten a sandbox.
type SandboxLimits struct {
	Hide    []string          `json:"hide,omitzero"`
	Network []sandbox.Address `json:"network,omitzero"` // see sandbox.Narrow
}

// TakesPodAsSandbox returns what PodIsSandbox is to be for a worker that is placed in a pod, or elsewhere.
func (s Spec) TakesPodAsSandbox(isInPod bool) bool { return s.Sandbox && isInPod }

// SandboxNote is a few words on the worker's sandbox, or "" if it has none.
func (r *Record) SandboxNote() string {
	if hosts := r.RefusedHosts(); len(hosts) > 0 {
		return "sandbox refused " + hosts[len(hosts)-1]
	} else if r.Spec.Sandbox {
		return "sandbox"
	}
	return ""
}

// Sandboxed reports whether the worker's commands must be confined.
func (r *Record) Sandboxed() bool { return r.Spec.Sandbox && !r.Spec.PodIsSandbox }

// IsFromIssue reports whether the brief was made from an issue. Source is then the issue's address.
func (s *Spec) IsFromIssue() bool {
	return strings.HasPrefix(s.Source, "https://") || strings.HasPrefix(s.Source, "http://")
}

// KeptSettings are the settings that choose a worker's commands, as they were at dispatch. Spec has deps, setup and teardown.
type KeptSettings struct {
	Branch  string                    `json:"branch"` // of the main checkout, or its commit if it had none
	OnEvent string                    `json:"on_event,omitempty"`
	Agents  map[string]AgentSettings  `json:"agents,omitempty"` // has the worker's own agent, even if that is empty
	Weights map[Weight]WeightSettings `json:"weights,omitempty"`
}

// AgentSettings define a profile, or adjust a built-in one where they are not empty.
type AgentSettings struct {
	ACP     []string `json:"acp,omitempty"`
	Command []string `json:"command,omitempty"`
	Resume  []string `json:"resume,omitempty"`
	Ready   string   `json:"ready,omitempty"` // the patterns are valid regular expressions
	Busy    string   `json:"busy,omitempty"`
	Dialog  string   `json:"dialog,omitempty"`
}

// WeightSettings say who takes the briefs of a weight.
type WeightSettings struct {
	Agent   string   `json:"agent,omitempty"`
	Model   string   `json:"model,omitempty"`
	Command []string `json:"command,omitempty"` // instead of an agent
}

// A Task is the part of a Spec that a message can change.
type Task struct {
	Title      string `json:"title"`
	GoalDigest string `json:"goal_digest,omitempty"`
	TaskKeys
}

// Task returns the part of the spec that a message can change.
func (s Spec) Task() Task { return Task{s.Title, s.GoalDigest, s.TaskKeys} }

// SetTask replaces the part of the spec that a message can change.
func (s *Spec) SetTask(t Task) { s.Title, s.GoalDigest, s.TaskKeys = t.Title, t.GoalDigest, t.TaskKeys }

// Effects are what came with a message, such as a change that cancelling the message must undo.
type Effects struct {
	TaskBefore  *Task `json:"task_before,omitempty"`  // nil if the message left the task as it was
	AddedReview int   `json:"added_review,omitempty"` // the number of the review that was created with it
	Handover    bool  `json:"handover,omitempty"`     // it opens a new conversation, so it cannot be cancelled

	Said      string   `json:"said,omitempty"` // the owner's own words in it, for a reviewer
	SenderIDs []string `json:"sender_ids,omitempty"`
	// SentAs has, by the sender's id, a digest of what the sender gave. An older release stored none.
	SentAs map[string]string `json:"sent_as,omitempty"`
}

// AllMessages lists the messages that were typed, and then those that are queued.
func (r *Record) AllMessages() (all []*Message) {
	for i := range r.Rounds {
		all = append(all, &r.Rounds[i].Message)
	}
	for i := range r.Queue {
		all = append(all, &r.Queue[i])
	}
	return all
}

// HasMessage reports whether a message with this sender's id has been typed to the worker, or is queued for it.
func (r *Record) HasMessage(id string) bool {
	return slices.ContainsFunc(r.AllMessages(), func(m *Message) bool { return slices.Contains(m.Effects.SenderIDs, id) })
}

// HasOtherMessage reports whether this sender's id belongs to a message with another digest.
func (r *Record) HasOtherMessage(id, digest string) bool {
	return slices.ContainsFunc(r.AllMessages(), func(m *Message) bool { return cmp.Or(m.Effects.SentAs[id], digest) != digest })
}

// Said returns what the worker's owner has said to it after the given round.
func (r *Record) Said(afterRound int) (said []string) {
	for _, round := range r.Rounds[min(afterRound, len(r.Rounds)):] {
		if round.Effects.Said != "" {
			said = append(said, round.Effects.Said)
		}
	}
	return said
}

// DigestOf returns the short name of a text.
func DigestOf(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

// GoalKey is the digest by which a run knows a goal. White space and ticked boxes make no difference to it.
func GoalKey(goal string) string {
	unticked := strings.NewReplacer("[x]", "[ ]", "[X]", "[ ]").Replace(goal)
	return DigestOf(strings.Join(strings.Fields(unticked), " "))
}

// DidItsBrief reports whether a pruned worker's brief is done. A landing that the user undid counts too, since nothing
// may land it again unasked.
func (w *Facts) DidItsBrief() bool {
	return w.State() == Landed || w.MergedByHand || (w.Accepted() && !w.Spec.Kind.MustChange())
}
