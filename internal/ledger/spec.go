package ledger

import "time"

// A Spec is what was asked of a worker. It is frozen at dispatch, and changed only by a further brief or by a
// message that changes the scope.
type Spec struct {
	Title  string `json:"title"`            // the goal in one line
	Source string `json:"source,omitempty"` // the brief's file
	Digest string `json:"digest,omitempty"` // of the goal, by which a run knows its own workers

	Agent          string   `json:"agent,omitempty"` // empty for a plain command
	Model          string   `json:"model,omitempty"`
	PermissionMode string   `json:"permission_mode,omitempty"`
	Args           []string `json:"args,omitempty"`
	Command        []string `json:"command,omitempty"`
	Weight         string   `json:"weight,omitempty"`

	Base       string `json:"base"`                  // as the brief gave it, or the branch that was checked out
	BaseBranch string `json:"base_branch,omitempty"` // the local branch to land on; empty if there is none
	After      []int  `json:"after,omitempty"`       // numbers of the workers that must be accepted first
	Review     bool   `json:"review,omitempty"`      // acceptance needs a review's approval
	Subject    int    `json:"subject,omitempty"`     // of a paired review: the worker that it reviews

	Kind    string   `json:"kind"`
	Role    string   `json:"role"`
	Owns    []string `json:"owns,omitempty"`
	Protect []string `json:"protect,omitempty"`
	Check   []string `json:"check,omitempty"`
	Prove   []string `json:"prove,omitempty"`

	Interns      bool          `json:"interns,omitempty"`
	SessionBreak bool          `json:"session_break,omitempty"`
	Attempts     int           `json:"attempts"`
	CheckTimeout time.Duration `json:"check_timeout_ns"`
	Output       int64         `json:"output"` // most bytes in a report's file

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

// Plain reports whether the worker is a command, which is never typed to.
func (s Spec) Plain() bool { return len(s.Command) > 0 }

// NeedsHuman reports whether only a person may start the worker.
func (s Spec) NeedsHuman() bool { return s.Weight == "needs-human" }

// MayDispatch reports whether the worker may have workers of its own.
func (s Spec) MayDispatch() bool { return s.Interns || s.Role == "controller" || s.Role == "assistant" }

// ChildOf reports whether parent dispatched the worker. A nil parent stands for anyone who is no worker.
func (r *Record) ChildOf(parent *WorkerDir) bool {
	if parent == nil || r.Spec.Parent == nil {
		return parent == nil && r.Spec.Parent == nil
	}
	return *r.Spec.Parent == parent.ID()
}
