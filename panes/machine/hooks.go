package machine

// HookCalls say which of the user's git hooks run with a check, and what they are asked.
type HookCalls struct {
	PreCommit bool
	Message   string   // if set, commit-msg is given it
	Push      PushCall // if it has a commit, that is checked out, and pre-push runs
}

// A PushCall is what git tells a pre-push hook.
type PushCall struct {
	Remote, URL string
	Ref         string // on the remote
	Commit, Old string // where the ref is to be, and where it is
}
