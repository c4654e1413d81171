package worker

import "time"

// FixedKeys are the stored keys of a brief that say who does the work, and where. dispatch --pane keeps them.
// A brief and a Spec both embed them, so a new key needs no copying.
type FixedKeys struct {
	// Either Agent or Command is set.
	Agent          string   `json:"agent,omitempty"`
	Model          string   `json:"model,omitempty"`
	PermissionMode string   `json:"permission_mode,omitempty"`
	Args           []string `json:"args,omitempty"`
	Command        []string `json:"command,omitempty"`

	Base         string `json:"base"`                  // as the brief gave it, or the branch that was checked out
	Branch       string `json:"branch,omitempty"`      // as the brief gave it; the record has the branch that was made
	Dir          string `json:"dir,omitempty"`         // where the agent and the checks start, from the top of the checkout
	Interactive  bool   `json:"interactive,omitempty"` // a person steers it, so it owes no report
	Sandbox      bool   `json:"sandbox,omitempty"`     // see Record.Sandboxed
	Machine      string `json:"machine,omitempty"`     // as the brief gave it; see Facts.MachineName
	Role         Role   `json:"role"`
	Interns      bool   `json:"interns,omitempty"`
	SessionBreak bool   `json:"session_break,omitempty"`
}

// Plain reports whether the worker runs a plain command instead of an agent.
func (k FixedKeys) Plain() bool { return len(k.Command) > 0 }

// Abilities say what a worker's driver can do. Code that handles a running worker asks these, and not which driver it has.
type Abilities struct {
	TakeMessages     bool // while it runs; otherwise each message starts it anew
	ShowTurns        bool // its activity says whether it is at work
	KeepConversation bool // it can be resumed, and has a transcript
}

// Can returns the abilities of the driver that the keys choose.
func (k FixedKeys) Can() Abilities {
	if k.Plain() {
		return Abilities{}
	}
	return Abilities{TakeMessages: true, ShowTurns: true, KeepConversation: true}
}

// IsLocal reports whether the brief asks for this machine.
func (k FixedKeys) IsLocal() bool { return k.Machine == "" || k.Machine == LocalMachine }

// NeedsNoPrompts reports whether its agent asks for nothing, and is bounded all the same. bypasses is true if its
// permission mode or its arguments turn the prompts off.
func (k FixedKeys) NeedsNoPrompts(bypasses bool) bool {
	return k.Sandbox && (bypasses || k.PermissionMode == "")
}

// MayDispatch reports whether the worker may have workers of its own.
func (k FixedKeys) MayDispatch() bool {
	return k.Interns || k.Role == RoleController || k.Role == RoleAssistant
}

// PushCommand is what a worker with auto-push is told to run, and may run unasked.
const PushCommand = "git push origin HEAD"

// TaskKeys are the stored keys of a brief that say what the work is, and how it is checked.
// dispatch --pane replaces them.
type TaskKeys struct {
	Kind      Kind     `json:"kind"`
	Weight    Weight   `json:"weight,omitempty"`
	Owns      []string `json:"owns,omitempty"`
	Protect   []string `json:"protect,omitempty"`
	Check     []string `json:"check,omitempty"`
	Prove     []string `json:"prove,omitempty"`
	Review    bool     `json:"review,omitempty"`     // acceptance needs a review's approval
	PlanFirst bool     `json:"plan_first,omitempty"` // the work begins once its plan is approved
	AutoPush  bool     `json:"auto_push,omitempty"`  // it is told to commit, and to run PushCommand

	Attachments string `json:"attachments,omitempty"` // a commit of the evidence that is not in the brief's text

	IssueURL string `json:"issue_url,omitempty"` // set if the goal is an issue, which other people wrote
	// ForOutsider means that the issue's author cannot write to the repository, and the user asked for no weight.
	// To approve such work only lets it start. It opens no critical path.
	ForOutsider bool `json:"for_outsider,omitempty"`
	// AwaitsApproval means that such an issue is the only reason for the weight needs-human. A writer's label lifts it.
	AwaitsApproval bool `json:"awaits_approval,omitempty"`

	Attempts     int           `json:"attempts"`
	Escalate     Weight        `json:"escalate,omitempty"` // who gets one more attempt
	CheckTimeout time.Duration `json:"check_timeout_ns"`
	Output       int           `json:"output"` // the largest file that a report may carry, in bytes

	// The host stops a worker that reaches one of these limits. Zero is no limit.
	Deadline  time.Duration `json:"deadline_ns,omitempty"` // of time at work
	MaxTokens int64         `json:"max_tokens,omitempty"`
}

// NeedsHuman reports whether only a person may start the worker.
func (k TaskKeys) NeedsHuman() bool { return k.Weight == WeightNeedsHuman }

// A Kind says what a worker returns.
type Kind string

const (
	KindImpl      Kind = "impl"
	KindGenerator Kind = "generator"
	KindReader    Kind = "reader"
	KindReview    Kind = "review"
	KindOps       Kind = "ops"
)

func Kinds() []Kind { return []Kind{KindImpl, KindGenerator, KindReader, KindReview, KindOps} }

// MustChange reports whether work of this kind has to change a file.
func (k Kind) MustChange() bool { return k == KindImpl || k == KindGenerator }

// ReadOnly reports whether work of this kind must change no file.
func (k Kind) ReadOnly() bool { return k == KindReader || k == KindReview }

// A Role says whether a worker does the work itself or hands it to workers of its own.
type Role string

const (
	RoleWorker     Role = "worker"
	RoleController Role = "controller"
	RoleAssistant  Role = "assistant"
)

func Roles() []Role { return []Role{RoleWorker, RoleController, RoleAssistant} }

// A Weight says how much judgement the work needs. It is empty if not stated.
type Weight string

// The weights, lightest first.
const (
	WeightCheapOK     Weight = "cheap-ok"
	WeightNeedsClaude Weight = "needs-claude"
	WeightNeedsHuman  Weight = "needs-human"
)

// Weights lists every weight, lightest first.
func Weights() []Weight { return []Weight{WeightCheapOK, WeightNeedsClaude, WeightNeedsHuman} }
