package panes

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// forPane makes a further brief agree with what a worker cannot change, so that its text and its review do too.
func forPane(in briefs.Input, w *ledger.Worker) (briefs.Input, error) {
	s, flags := w.Spec, map[string][]string{}
	maps.Copy(flags, in.Flags)
	if len(in.Command) > 0 {
		flags["command"] = in.Command
	}
	fixed := map[string][]string{"name": {w.Name}, "agent": {s.Agent}, "model": {s.Model}, "permission-mode": {s.PermissionMode}, "args": s.Args,
		"command": s.Command, "base": {s.Base}, "role": {string(s.Role)}, "interns": {fmt.Sprint(s.Interns)}, "notify": {s.Notify.Owner}}
	for _, key := range slices.Sorted(maps.Keys(fixed)) {
		if given, ok := flags[key]; ok && !slices.Equal(given, fixed[key]) {
			return in, apperr.Errorf("--pane cannot change the %s of worker %q", key, w.Name).
				WithHint("leave that out, or dispatch a new worker")
		}
		if flags[key] = fixed[key]; len(fixed[key]) == 0 || fixed[key][0] == "" || key == "name" || key == "command" {
			delete(flags, key)
		}
	}
	if len(in.Paths)+len(in.Prompt) > 0 { // or a command alone would pass for a brief
		in.Command = s.Command
	}
	in.Flags = flags
	return in, nil
}

// rebrief gives the order's brief to the agent in an existing pane. Who it is and where it works stay as they are.
func (p *preflight) rebrief(ctx context.Context, filed []*ledger.Worker) ([]*ledger.Worker, error) {
	i := slices.IndexFunc(p.previews, func(b Preview) bool { return b.Name == p.Pane })
	b := p.previews[i]
	_, err := p.Deliver(ctx, filed[i].WorkerDir, Delivery{Kind: ledger.MessageBrief, Text: b.Text, Restart: true, Await: true, Wait: p.Wait,
		UpdateSpec: func(s *ledger.Spec) {
			task := b.TaskKeys
			task.Review = task.Review || s.Review
			task.Weight = cmp.Or(task.Weight, s.Weight)
			s.Title, s.TaskKeys = b.Title(), task
		}})
	return Reload(filed), err
}
