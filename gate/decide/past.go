package decide

import (
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// A Past is what has happened to an issue that has no worker now. A time is zero if there was no such thing.
type Past struct {
	Pull     worker.PullState // of the pull request that a wavedeck last opened for it
	ClosedAt time.Time        // of that
	EndedAt  time.Time        // when a worker of this ledger last landed here, or was given up
	AskedAt  time.Time        // of a question, or the like, that has had no reply

	ReopenedAt time.Time // by anyone
	// A writer did these.
	WriterReopenedAt, LabelledAt, EditedAt time.Time
}

// A Course is what a run does about an issue that has no worker.
type Course string

const (
	Begin         Course = "begin"
	LookAfter     Course = "look after" // its open pull request
	LeaveDone     Course = "done"
	LeaveMerged   Course = "merged"
	LeaveRejected Course = "rejected"
	AwaitReply    Course = "await reply"
)

// Course chooses. A forge's times may be whole seconds. A reopening in the second of a closing came after that, but a
// label may not have.
func (p Past) Course() Course {
	isWantedSince := func(t, reopenedAt time.Time) bool {
		return p.LabelledAt.After(t) || !reopenedAt.IsZero() && !reopenedAt.Before(t)
	}
	switch {
	case !p.EndedAt.IsZero() && !isWantedSince(p.EndedAt, p.ReopenedAt):
		return LeaveDone
	case p.Pull == worker.PullOpen:
		return LookAfter
	case p.Pull == worker.PullMerged && !isWantedSince(p.ClosedAt, p.ReopenedAt):
		return LeaveMerged
	case p.Pull == worker.PullClosed && !isWantedSince(p.ClosedAt, p.WriterReopenedAt):
		return LeaveRejected
	case !p.AskedAt.IsZero() && !isWantedSince(p.AskedAt, p.WriterReopenedAt) && !p.EditedAt.After(p.AskedAt):
		return AwaitReply
	}
	return Begin
}
