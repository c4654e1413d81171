package machine

import (
	"context"

	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

// EndCommandsCall is Machine.EndCommands.
const EndCommandsCall link.Method[link.Nothing, link.Nothing] = "end commands"

func (m Local) EndCommands(context.Context) error {
	return proc.Tree{Token: workspace.UserCommandMark(m.w), Dir: m.w.Worktree()}.End(EndGrace)
}

func (m linked) EndCommands(ctx context.Context) error {
	if m.w.Link().Status().NoPod {
		return nil
	}
	return call(ctx, m.w, EndCommandsCall, link.Nothing{})
}

func (Local) SharesPorts() bool  { return true }
func (linked) SharesPorts() bool { return false }
