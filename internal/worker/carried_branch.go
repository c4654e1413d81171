package worker

import (
	"cmp"
	"strings"
)

// A CarriedBranch is a base that the worker's work is pushed to, in place of a branch of its own.
type CarriedBranch struct {
	Base     string `json:"base"`     // the worker's base at dispatch: the local branch, or else Tracking
	Remote   string `json:"remote"`   // a remote's name, or the URL of a fork; empty if there is none
	Branch   string `json:"branch"`   // on Remote
	Tracking string `json:"tracking"` // its copy under refs/remotes, such as origin/fix or pull/12
	PullURL  string `json:"pull_url,omitempty"`
}

// CarriedBranch returns the branch that the worker carries on. It is nil if there is none, or the worker has had a new base since.
func (r *Record) CarriedBranch() *CarriedBranch {
	if on := r.Spec.On; on != nil && on.Base == r.Spec.Base {
		return on
	}
	return nil
}

// Follow makes the remote's branch the one that the worker is verified against.
func (c *CarriedBranch) Follow(p *Pushed) {
	p.BaseRemote, p.BaseBranch, _ = strings.Cut(c.Tracking, "/")
	p.PushRemote = c.Remote
}

// FirstCommit is the commit on which the worker's branch is made.
func (r *Record) FirstCommit() string { return cmp.Or(r.Spec.Seed, r.Fork) }
