package worker

import (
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

	GoalDigest string `json:"goal_digest,omitempty"` // of the latest brief's goal; see Worker.Goal

	FixedKeys
	TaskKeys

	BaseBranch string `json:"base_branch,omitempty"` // the local branch to land on; empty if there is none
	After      []int  `json:"after,omitempty"`       // numbers of the workers that must be accepted first
	Subject    int    `json:"subject,omitempty"`     // in a paired review, the worker that it reviews
	Group      Group  `json:"group,omitzero"`

	BreakReason string `json:"break_reason,omitempty"` // what session-break said, if anything

	// The settings of these names as they were at dispatch. The main checkout may be on another branch by now.
	Critical []string `json:"critical,omitempty"`
	Setup    []string `json:"setup,omitempty"`
	Teardown []string `json:"teardown,omitempty"`

	Kept *KeptSettings `json:"kept,omitempty"` // nil in a worker of an earlier release

	SandboxLimits SandboxLimits `json:"sandbox_limits,omitzero"` // the project's, at dispatch

	Notify OwnerID   `json:"notify"`
	Parent *WorkerID `json:"parent,omitempty"` // the worker that dispatched this one
	From   string    `json:"from,omitempty"`   // the caller's ledger, if it is another repository's
}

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
	Network []sandbox.Address `json:"network,omitzero"` // nil allows every host
}

// Sandboxed reports whether the worker's commands must be confined.
func (r *Record) Sandboxed() bool { return r.Spec.Sandbox }

// IsFromIssue reports whether the brief was made from an issue. Source is then the issue's address.
func (s *Spec) IsFromIssue() bool {
	return strings.HasPrefix(s.Source, "https://") || strings.HasPrefix(s.Source, "http://")
}
