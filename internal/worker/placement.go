package worker

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/wavedeck/wavedeck/internal/link"
)

// The values of the key machine that name no machine of the settings.
const (
	LocalMachine = "local"
	AnyMachine   = "any"
)

// A Placement says where a worker on another machine is, and what was last heard of it. Once it is stored, only the link
// process changes it.
type Placement struct {
	Machine  string    `json:"machine"`
	Pod      bool      `json:"pod,omitempty"` // the machine is a cluster, in which the worker has a pod and a link of its own
	PlacedAt time.Time `json:"placed_at"`

	// Sent is set before the machine gets the record. From then on, every change to the record is made over there.
	Sent bool `json:"sent,omitempty"`
	// Removed means that the worker is pruned, and that nothing of it is left on the machine.
	Removed bool `json:"removed,omitempty"`

	// Address is where the settings said the machine was, when the worker was last found there.
	Address string `json:"address,omitempty"`
	// AddressProblem says so if the settings now give another address, at which the worker is not.
	AddressProblem string `json:"address_problem,omitempty"`

	Known
	MachineStatus
	Lost string `json:"lost,omitempty"` // why it has no host, if the machine could not record that
}

// A MachineStatus is what a machine says of a worker, besides its record and its reports.
type MachineStatus struct {
	Version  string `json:"version,omitempty"` // an edit is taken only if it was made on this version
	Hosted   bool   `json:"hosted,omitempty"`
	Folder   string `json:"folder,omitempty"`
	Worktree string `json:"worktree,omitempty"`
	// The tokens of its conversation and of all its conversations, as package agents writes them.
	Usage      json.RawMessage `json:"usage,omitempty"`
	TotalUsage json.RawMessage `json:"total_usage,omitempty"`
}

// IsElsewhere reports whether the worker's record and worktree are on another machine now.
func (w *Facts) IsElsewhere() bool {
	return w.Placement != nil && w.Placement.Sent && !w.Placement.Removed
}

// AwaitsLaunch reports whether the worker has been given to another machine, which has yet to start it.
func (w *Facts) AwaitsLaunch() bool { return w.Placement != nil && w.Launch == nil && !w.Closed() }

// NeedsLink reports whether the worker can change on another machine.
func (w *Facts) NeedsLink() bool {
	return w.Placement != nil && !w.Placement.Removed && (w.Placement.Hosted || !w.Closed())
}

// LinkErr returns link.ErrUnreachable, with its cause, if the worker is unreachable.
func (w *Facts) LinkErr() error {
	if !w.Unreachable {
		return nil
	}
	return link.Unreachable(w.Placement.Machine, cmp.Or(w.LinkStatus.Problem, "it has not been heard from"))
}

// PaneErr explains a pane that has closed although its worker is live. It is nil if no link can be the cause.
func (w *Facts) PaneErr() error {
	if w.Placement == nil || !w.Live {
		return nil
	}
	return link.Unreachable(w.Placement.Machine, "the link was lost")
}

// PlacedOn is the other machine that the worker has been given to, or else LocalMachine.
func (w *Facts) PlacedOn() string { return cmp.Or(w.placement().Machine, LocalMachine) }

// OtherMachine is MachineName, or "" for this machine.
func (w *Facts) OtherMachine() string {
	if name := w.MachineName(); name != LocalMachine {
		return name
	}
	return ""
}

// StartedHere reports whether the worker has had a worktree and a process on this machine.
func (w *Facts) StartedHere() bool { return w.Launch != nil && w.Placement == nil }

// MachineWithFiles is the other machine that may still have files of the worker, or "".
func (w *Facts) MachineWithFiles() string {
	if w.placement().Removed {
		return ""
	}
	return w.placement().Machine
}

// HasPod reports whether the worker has been given a pod.
func (w *Facts) HasPod() bool { return w.placement().Pod }

// WhyLost says why the worker has no host, if its machine could not record that.
func (w *Facts) WhyLost() string { return w.placement().Lost }

func (w *Facts) placement() *Placement { return cmp.Or(w.Placement, &Placement{}) }

// MachineName is the machine that the worker is on, or else the one that its brief asks for.
func (w *Facts) MachineName() string {
	switch {
	case w.Placement != nil:
		return w.Placement.Machine
	case w.Spec.IsLocal() || w.Launch != nil:
		return LocalMachine
	}
	return w.Spec.Machine
}

// Known says how much of a worker has been copied.
type Known struct {
	Digest   string `json:"digest,omitempty"`
	Round    int    `json:"round,omitempty"`     // the one that owned the reports folder
	ScreenOf string `json:"screen_of,omitempty"` // the token of a launch
}

// A LinkStatus is what a link process last found. It is safe to lose.
type LinkStatus struct {
	HeardAt time.Time `json:"heard_at,omitzero"`
	Problem string    `json:"problem,omitempty"` // why the machine does not answer
	Pending string    `json:"pending,omitempty"` // why the pod does not run yet
	// StartedAt gives a new link process the time to connect, before old news makes its machine unreachable.
	StartedAt time.Time `json:"started_at,omitzero"`
	NoPod     bool      `json:"no_pod,omitempty"`
}
