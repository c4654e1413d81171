package machine

import (
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/worktree"
)

// Verb is the hidden verb under which wavedeck answers on another machine.
const Verb = "_far"

// The calls that the link process answers itself.
const (
	// SyncCall brings the local copy of a worker up to date.
	SyncCall link.Method[link.Nothing, link.Nothing] = "sync"
	// EditCall offers an edit to the machine, and then syncs. The record's LastEdit says whether it was taken.
	EditCall link.Method[ledger.Offer, link.Nothing] = "edit"
	// HoldCall keeps the connection, and a pod, for as long as its stream is open.
	HoldCall link.Method[link.Nothing, Transport] = "hold"
	// ReleaseCall deletes a closed worker's pod.
	ReleaseCall link.Method[link.Nothing, link.Nothing] = "release"
	// RemoveCall removes all that is left of a pruned worker.
	RemoveCall link.Method[link.Nothing, link.Nothing] = "remove"
)

// The calls that the machine answers. Each may be repeated without harm.
const (
	OpenCall    link.Method[Opening, Opened]          = "open"
	EndLostCall link.Method[string, link.Nothing]     = "end lost" // the workers of the repository with this ID
	ProbeCall   link.Method[Probe, Probed]            = "probe"
	PrepareCall link.Method[Preparation, Lacking]     = "prepare"
	PackCall    link.Method[[]string, link.Nothing]   = "pack"    // the data is a pack that has these commits
	IncludeCall link.Method[string, link.Nothing]     = "include" // the data is the included files, with this digest
	CopyCall    link.Method[CopyRequest, ledger.Copy] = "copy"
	// WatchCall sends a line of JSON whenever a worker differs from what is known of it.
	WatchCall link.Method[map[string]worker.Known, link.Nothing] = "watch"
	// PaneCall has no reply. Its stream is joined to the socket of the worker's pane.
	PaneCall link.Method[link.Nothing, link.Nothing] = "pane"

	StartCall        link.Method[link.Nothing, link.Nothing]   = "start"
	MakeWorktreeCall link.Method[link.Nothing, bool]           = "make worktree" // it says whether that had been deleted
	SpawnCall        link.Method[link.Nothing, link.Nothing]   = "spawn"
	EndAgentCall     link.Method[time.Duration, link.Nothing]  = "end agent"
	EndHostCall      link.Method[link.Nothing, link.Nothing]   = "end host"
	ConversationCall link.Method[string, Conversation]         = "conversation" // of the named agent
	TranscriptCall   link.Method[link.Nothing, []agents.Entry] = "transcript"
	EndCommandsCall  link.Method[link.Nothing, link.Nothing]   = "end commands"
	EmptyPoolCall    link.Method[link.Nothing, link.Nothing]   = "empty pool"
	ForgetCall       link.Method[link.Nothing, link.Nothing]   = "forget"

	TreeStateCall    link.Method[TreeStateRequest, worktree.TreeState] = "look" // the answer's data is a pack
	ChangeCall       link.Method[Change, []string]                     = "change"
	CheckCall        link.Method[Check, Checked]                       = "check"   // the answer's data is its log
	WrittenCall      link.Method[link.Nothing, link.Nothing]           = "written" // the answer's data is a tar archive
	StashesCall      link.Method[link.Nothing, StashView]              = "stashes" // the answer's data is a pack
	RestoreStashCall link.Method[worktree.Stash, link.Nothing]         = "restore stash"
	StopCheckCall    link.Method[link.Nothing, link.Nothing]           = "stop check"
)

// An Opening names the repository that a connection is for.
type Opening struct {
	ID     string
	Traits worktree.Traits
}

// Opened is the machine's answer to an Opening.
type Opened struct {
	Bin string // the wavedeck that its workers run
	Now time.Time
}

// A Probe asks what a machine has.
type Probe struct {
	Agents  map[string]settings.Agent
	Agent   string // one to look for besides those that have a program
	Program string // if set, it is looked for on PATH
	Sandbox bool   // try to make one
}

// Probed is the answer to a Probe.
type Probed struct {
	Git        string
	GitFailure *link.Failure
	Agents     []string // those that are installed, the default one first
	HasProgram bool
	HasLFS     bool
	NoSandbox  *link.Failure
	FreeBytes  uint64
	Now        time.Time
}

// A Preparation is what a machine must have before it works for a worker.
type Preparation struct {
	Commits        []string
	Refs           map[string]string // the base, by its full name
	IncludedDigest string
	HasLFSFilter   bool
	Settings       settings.Sent
}

// Lacking is what a machine needs first. If it is empty, the Preparation has been carried out.
type Lacking struct {
	Commits  []string
	Has      []string // commits that the pack need not repeat
	Included bool
}

// A CopyRequest asks for a worker, after the edit if there is one.
type CopyRequest struct {
	Known worker.Known
	Edit  *ledger.Offer
}

// A Conversation is the result of a search for one.
type Conversation struct {
	agents.Conversation
	IsLost bool
}

// A TreeStateRequest asks for the state of a worktree.
type TreeStateRequest struct {
	Has []string // commits that the pack need not repeat
	// NotOwn, unless nil, asks for an inventory, in which these commits do not count as the worker's own.
	NotOwn []string
}

// A Change is one call of worktree.Repo's MergeInto, TakeIn, RewriteFiles or Move, with its commits in the order of its arguments.
type Change struct {
	Kind     ChangeKind
	Snapshot worktree.Snapshot
	Commits  []string
}

// A ChangeKind says which.
type ChangeKind string

// The kinds of Change.
const (
	MergeInto ChangeKind = "merge"
	TakeIn    ChangeKind = "take in"
	Rewrite   ChangeKind = "rewrite"
	Move      ChangeKind = "move"
)

// A Transport is the command line, without and with a terminal, that runs a shell command on a machine.
type Transport struct {
	Plain, OnTerminal []string
	Bin               string // the wavedeck that answers there
}
