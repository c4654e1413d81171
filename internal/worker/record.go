package worker

import "time"

// A Record is all that is stored of one worker but its texts and reports. It is one file, so that a reader sees
// one moment, and it holds facts only: the state is derived.
type Record struct {
	Spec      Spec      `json:"spec"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`

	// Branch and Fork are written before git is touched, and are empty while the worker waits.
	Branch   string `json:"branch,omitempty"`
	Fork     string `json:"fork,omitempty"`     // the commit that the worktree started from
	Prepared bool   `json:"prepared,omitempty"` // setup has succeeded in the worktree

	// What setup changed that git does not ignore, and the worktree's tree after that.
	SetupLeft []string `json:"setup_left,omitempty"`
	SetupTree string   `json:"setup_tree,omitempty"`

	Queue    []Message `json:"queue,omitempty"` // not yet typed, oldest first
	Rounds   []Round   `json:"rounds,omitempty"`
	Messages int       `json:"messages"` // the last message id given out
	// Told has the keys of the comments, CI failures and conflicts for which a message was queued. Cancelling the message
	// leaves them, or a run would send it again.
	Told  []string   `json:"told,omitempty"`
	Issue IssueFacts `json:"issue,omitzero"`

	Launch       *Launch      `json:"run,omitempty"` // the latest launch
	Restarts     Restarts     `json:"restarts,omitzero"`
	Conversation Conversation `json:"conversation,omitzero"`

	Replaced   []Transcript `json:"replaced,omitempty"`   // of its earlier conversations, whose tokens still count
	LimitsFrom Used         `json:"limits_from,omitzero"` // what it had used when its limits last began to count

	Reviewing    *Snapshot  `json:"reviewing,omitempty"`      // in a paired review, the snapshot last given to it
	SubjectRound int        `json:"subject_round,omitempty"`  // and the round that the reviewed worker was then in
	ToldOfJudges []string   `json:"told_of_judges,omitempty"` // and its verdict's Judges
	Announced    []string   `json:"announced,omitempty"`      // the events that on-event was given
	Landing      *Landing   `json:"landing,omitempty"`        // the intent to move the base, not yet known to have happened
	Stops        []Stop     `json:"stops,omitempty"`          // for the owner's inbox; safe to lose
	StoppedAt    time.Time  `json:"stopped_at,omitzero"`
	StopReason   StopReason `json:"stop_reason,omitempty"`
	MergedByHand bool       `json:"merged_by_hand,omitempty"` // prune found its work on the base, with no landing
	PrunedAt     time.Time  `json:"pruned_at,omitzero"`
	PrunedByRun  bool       `json:"pruned_by_run,omitempty"`
	LandedCopy   string     `json:"landed_copy,omitempty"` // the ref in which a run's prune kept the commits of work that has landed

	// PublishedOn has the verdict on which each commit was landed or pushed, by commit. A round keeps only its latest
	// verdict, which may be of a newer base. It is written with the intent, so a commit here need not have got out.
	PublishedOn map[string]*Verdict `json:"published_on,omitempty"`

	LastEdit string `json:"last_edit,omitempty"` // the id of the last edit that the worker's other machine took
}

// Restarts counts the launches that were made for a message which an earlier launch had not taken.
type Restarts struct {
	AfterRound int `json:"after_round"`
	Count      int `json:"count"`
}

// RestartsInARow counts the Restarts since a message was last typed.
func (r *Record) RestartsInARow() int {
	if r.Restarts.AfterRound != len(r.Rounds) {
		return 0
	}
	return r.Restarts.Count
}

// A StopReason says why wavedeck itself stopped a worker, where that matters later.
type StopReason string

const (
	IssueWithdrawn StopReason = "issue-withdrawn" // its issue was closed, or lost its label; a run takes it back with the issue
	Needless       StopReason = "needless"        // its issue's work is in a pull request that needs nothing of it
)

// UndoStop makes a stopped worker open again.
func (r *Record) UndoStop() { r.StoppedAt, r.StopReason = time.Time{}, "" }

// A Stop is a call of stop that closed the worker.
type Stop struct {
	At    time.Time `json:"at"`
	By    string    `json:"by"` // a worker's name, or Coordinator
	Round int       `json:"round"`
}

// MessageKind says why a message was sent.
type MessageKind string

const (
	MessageBrief    MessageKind = "brief"
	MessageSend     MessageKind = "message"
	MessageRework   MessageKind = "rework"
	MessageFresh    MessageKind = "fresh"    // a handover to a new conversation
	MessageReview   MessageKind = "review"   // a new snapshot for a review
	MessagePerson   MessageKind = "person"   // typed in the pane; its text is not known
	MessageApproval MessageKind = "approval" // of its plan

	MessageCarryOn MessageKind = "carry-on" // after an error of the agent's provider
	MessageMerge   MessageKind = "merge"    // a conflict with work that got there first, which spends no attempt
	MessageNotice  MessageKind = "notice"   // of a verdict that need not be the worker's fault, which spends none either
)

// SendsBack reports whether the message is wavedeck's own answer to a report.
func (k MessageKind) SendsBack() bool {
	return k == MessageRework || k == MessageMerge || k == MessageNotice || k == MessageReview
}

// A Message opens a round. Its text is a file of its own.
type Message struct {
	ID       int         `json:"id"`
	Kind     MessageKind `json:"kind"`
	QueuedAt time.Time   `json:"queued_at"`
	// Interrupt asks the host to end the agent's turn, instead of waiting for it. See Launch.CanInterrupt.
	Interrupt bool `json:"interrupt,omitempty"`
	// Blank means that nothing is typed: the message only opens a round for an interactive worker.
	Blank bool `json:"blank,omitempty"`

	Effects Effects `json:"effects,omitzero"`
}

// BlankText is the text of a blank message. An empty file would look damaged.
const BlankText = "\n"

// A Round runs from one message to the next.
type Round struct {
	Message
	TypedAt     time.Time `json:"typed_at"`            // recorded before the first byte
	OpenedAt    time.Time `json:"opened_at,omitzero"`  // recorded before Enter; reports from here on are this round's
	StartedAt   time.Time `json:"started_at,omitzero"` // the agent began a turn
	Unconfirmed bool      `json:"unconfirmed,omitempty"`

	Stalls     []Span    `json:"stalls,omitempty"` // the stalls that have ended
	Waits      []Span    `json:"waits,omitempty"`  // an interactive agent's waits for its person that have ended
	RemindedAt time.Time `json:"reminded_at,omitzero"`
	SilentAt   time.Time `json:"silent_at,omitzero"`
	GoneAt     time.Time `json:"gone_at,omitzero"` // kept when a worker that was gone is resumed
	Finals     []Report  `json:"finals,omitempty"` // the final reports, kept when the next round opens

	LimitStop *LimitStop `json:"limit_stop,omitempty"`

	// These are kept from a launch that ended in this round, when the next launch replaces it.
	EndedAt    time.Time `json:"ended_at,omitzero"`
	GoneReason string    `json:"gone_reason,omitempty"`

	Verdict  *Verdict    `json:"verdict,omitempty"` // the latest of this round
	Accepted *Acceptance `json:"accepted,omitempty"`
	Landed   *Landing    `json:"landed,omitempty"`
}

// A Span is a stall, or a wait for a person, that has ended.
type Span struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`

	Activity Activity `json:"activity,omitempty"`
	Detail   string   `json:"detail,omitempty"`
}

// An Activity is what the host last saw the agent doing.
type Activity string

const (
	Preparing     Activity = "setup"
	Launching     Activity = "launching" // not yet seen at its prompt
	Idle          Activity = "idle"
	Busy          Activity = "busy"
	AtDialog      Activity = "dialog"
	InError       Activity = "error"
	UnknownScreen Activity = "unrecognised" // for a while on a screen that its profile does not know
)

// Launch is one launch of a host and its agent.
type Launch struct {
	Token    string    `json:"token"` // in the environment of every descendant
	At       time.Time `json:"at"`
	Host     Process   `json:"host,omitzero"`
	Agent    Process   `json:"agent,omitzero"`
	Port     int       `json:"port,omitempty"`
	Activity Activity  `json:"activity"`
	Detail   string    `json:"detail,omitempty"` // what the agent asks, its error, or the step of its setup
	Since    time.Time `json:"since"`
	Turns    int       `json:"turns,omitempty"`
	Exit     *Exit     `json:"exit,omitempty"`

	Retrying bool      `json:"retrying,omitempty"` // InError, and the agent repeats its request by itself
	ResetsAt time.Time `json:"resets_at,omitzero"` // when the usage limit in Detail ends, if the agent shows that

	// CanInterrupt is false if the agent has no key that ends a turn.
	CanInterrupt bool `json:"can_interrupt,omitempty"`

	Draft    bool      `json:"draft,omitempty"`    // the prompt may hold a person's text, so nothing is typed
	Attended bool      `json:"attended,omitempty"` // a person is attached, or is typing into the tile
	PersonAt time.Time `json:"person_at,omitzero"` // when Draft or Attended last changed
	// TurnEndedAt is when an interactive agent was last found to have ended its turn. See Facts.IsPersonsTurn.
	TurnEndedAt time.Time `json:"turn_ended_at,omitzero"`
	// HeldReport is the ID of the report that stood when the person at the pane spoke. See Facts.HeldByPerson.
	HeldReport string `json:"held_report,omitempty"`

	RefusedHosts []string `json:"refused_hosts,omitempty"` // that its sandboxes, and those of its checks, did not let it reach
}

// RefusedHosts lists the hosts that the worker has not been allowed to reach since it was last started.
func (r *Record) RefusedHosts() []string {
	if r.Launch == nil {
		return nil
	}
	return r.Launch.RefusedHosts
}

// A Process names a process by its pid and its start time, because pids are reused.
type Process struct {
	PID   int   `json:"pid"`
	Start int64 `json:"start"`
}

// An Exit is the end of a launch, as its host saw it.
type Exit struct {
	At     time.Time `json:"at"`
	Reason string    `json:"reason"` // "exit status 1", "exit status 2 in setup"
}

// A Conversation is the agent's own record of the worker.
type Conversation struct {
	ID         string    `json:"id,omitempty"`
	Transcript string    `json:"transcript,omitempty"`
	Since      time.Time `json:"since,omitzero"`  // older conversations in the same worktree are not this one
	Begun      bool      `json:"begun,omitempty"` // something was submitted to it, so a launch must resume it
}

// Current returns the round last typed, or nil before the first.
func (r *Record) Current() *Round {
	if len(r.Rounds) == 0 {
		return nil
	}
	return &r.Rounds[len(r.Rounds)-1]
}

// RoundNumber is the newest round's number, from 1, whether or not its message has been typed.
func (r *Record) RoundNumber() int { return len(r.Rounds) + len(r.Queue) }

// RoundUnopened reports whether the newest round is still unopened. No report stands while it is.
func (r *Record) RoundUnopened() bool { return r.LastOpened() != r.RoundNumber() || len(r.Rounds) == 0 }

// LastOpened is the number of the round that owns the reports folder, or 0.
func (r *Record) LastOpened() int {
	n := len(r.Rounds)
	for n > 0 && r.Rounds[n-1].OpenedAt.IsZero() {
		n--
	}
	return n
}

// Accepted reports whether the newest round was accepted or landed.
func (r *Record) Accepted() bool {
	round := r.Current()
	return round != nil && len(r.Queue) == 0 && (round.Accepted != nil || round.Landed != nil)
}

// Closed reports whether the worker is accepted, landed or stopped.
func (r *Record) Closed() bool { return r.Accepted() || !r.StoppedAt.IsZero() || r.Pruned() }

// ReservesScope reports whether the worker's change may yet land, so that its owns are not free for another.
func (r *Record) ReservesScope() bool {
	landed := r.Accepted() && r.Current().Landed != nil
	return r.StoppedAt.IsZero() && !r.Pruned() && !landed
}

// Inactive reports whether gates and dispatches can skip the worker: it is closed, and reserves no scope.
func (r *Record) Inactive() bool {
	reservesFiles := len(r.Spec.Owns) > 0 && r.ReservesScope()
	return r.Closed() && !reservesFiles
}

// Pruned reports whether the worktree was removed, which frees the worker's name.
func (r *Record) Pruned() bool { return !r.PrunedAt.IsZero() }

// AttemptsSpent counts the first try, the reworks and the fresh starts since the latest brief. The first commit
// message that a hook refuses is free, because only a second shows whether the hook works.
func (r *Record) AttemptsSpent() int {
	spent, free := 0, 0
	count := func(m Message) {
		switch m.Kind {
		case MessageBrief:
			spent, free = 1, 0
		case MessageRework, MessageFresh:
			spent++
		}
	}
	for _, round := range r.Rounds {
		count(round.Message)
		if round.hadMessageRefused() {
			free = 1
		}
	}
	for _, m := range r.Queue {
		count(m)
	}
	return max(spent-free, 0)
}

// Rejections counts the rounds whose work failed, since the latest brief or acceptance.
func (r *Record) Rejections() (count int) {
	for _, round := range r.Rounds {
		if round.Kind == MessageBrief || round.Accepted != nil {
			count = 0
		}
		if round.Verdict != nil && round.Verdict.Result == Fail && round.Verdict.Problem().Cause != RedBase {
			count++
		}
	}
	return count
}

// AttemptLimit is how many attempts the worker may spend, with the one that an escalation adds.
func (r *Record) AttemptLimit() int {
	if r.Spec.Escalate != "" {
		return r.Spec.Attempts + 1
	}
	return r.Spec.Attempts
}

// HasAttemptLeft reports whether the worker has spent fewer attempts than it may.
func (r *Record) HasAttemptLeft() bool { return r.AttemptsSpent() < r.AttemptLimit() }

// MayRework reports whether work may be sent back to the worker without asking a person.
func (r *Record) MayRework() bool { return !r.Closed() && r.HasAttemptLeft() }

// ProducesCommit reports whether the worker's kind of work ends as a commit on a branch.
func (r *Record) ProducesCommit() bool { return !r.Spec.Kind.ReadOnly() }
