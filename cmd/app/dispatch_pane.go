package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
)

// fitToPane gives a further brief the keys that its worker keeps, so that its text and its review agree with them.
// Only the flags for the agent, the model and the permission mode may differ from the worker's.
func (d *dispatch) fitToPane(ctx context.Context) error {
	w, err := d.Ledger.Find(d.Pane)
	if err != nil {
		return err
	}
	if err := panes.CheckReachable(w); err != nil {
		return err
	}
	if err := d.Authorize("dispatch --pane", w); err != nil {
		return err
	}
	change, flags := SplitAgentChange(d.Flags)
	if err := d.checkRestricted(workerChange{AgentChange: change, hasText: true}, w); err != nil {
		return err
	}
	if d.newAgent, err = d.checkAgentChange(ctx, w, change); err != nil {
		return err
	}
	kept := flagsOf(*cmp.Or(d.newAgent, &w.Spec.FixedKeys))
	kept["name"], kept["notify"] = []string{w.Name}, []string{w.Spec.Notify.Owner}
	if len(d.Command) > 0 {
		flags["command"] = d.Command
	}
	for _, key := range slices.Sorted(maps.Keys(kept)) {
		if given, ok := flags[key]; ok && !slices.Equal(given, kept[key]) {
			return apperr.Errorf("--pane cannot change the %s of worker %q", key, w.Name).
				WithHint("leave that out, or dispatch a new worker")
		}
		if len(kept[key]) > 0 {
			flags[key] = kept[key]
		}
	}
	hasBrief := len(d.Paths)+len(d.Goals)+len(d.IssueNames) > 0 || d.Prompt != ""
	if !hasBrief {
		delete(flags, "interactive") // it would count as a brief
	}
	delete(flags, "name")    // pre-flight takes it from Pane
	delete(flags, "command") // it goes in Command, but only beside a brief: a command alone would count as one
	if hasBrief {
		d.Command = w.Spec.Command
	}
	d.Pane, d.Flags = w.Name, flags
	return nil
}

// SplitAgentChange takes --agent, --model and --permission-mode out of dispatch's flags. It returns the rest as a copy.
func SplitAgentChange(flags map[string][]string) (AgentChange, map[string][]string) {
	rest := map[string][]string{}
	maps.Copy(rest, flags)
	take := func(key string) string {
		defer delete(rest, key)
		if values := rest[key]; len(values) > 0 {
			return values[len(values)-1]
		}
		return ""
	}
	return AgentChange{Agent: take("agent"), Model: take("model"), PermissionMode: take("permission-mode")}, rest
}

// flagsOf spells stored keys as dispatch's flags. A flag has the name of the stored key, with dashes for underscores.
func flagsOf(keys worker.FixedKeys) map[string][]string {
	flags := map[string][]string{}
	for field, value := range reflect.ValueOf(keys).Fields() {
		stored, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		values, isList := value.Interface().([]string)
		if spelt := fmt.Sprint(value); !isList && spelt != "" {
			values = []string{spelt}
		}
		flags[strings.ReplaceAll(stored, "_", "-")] = values
	}
	return flags
}

// rebrief gives the brief to the worker named by Pane. The other worker, if there is one, is its new review.
func (d *dispatch) rebrief(ctx context.Context, workers []*ledger.Worker) error {
	delivery := panes.Delivery{
		Kind: worker.MessageBrief, Restart: true, NewAgent: d.newAgent, AwaitBusy: d.OnCreated == nil, Timeout: d.Wait,
	}
	var target *ledger.Worker
	for i, b := range d.previews {
		if b.Name == d.Pane {
			target, delivery.Text, delivery.UpdateTask = workers[i], b.Text, taskOf(b.Brief)
			delivery.Said = b.Goal
			if err := cmp.Or(d.sendAttachments(ctx, target, b.Attachments), saveGoal(target.WorkerDir, b.Brief)); err != nil {
				return err
			}
		} else if !b.Adopted {
			delivery.AddedReview = workers[i].Number
		}
	}
	now, err := d.lifecycle().Deliver(ctx, target.WorkerDir, delivery)
	if d.OnCreated != nil && now.Messages > target.Messages {
		d.OnCreated([]*ledger.Worker{now})
	}
	return err
}

// taskOf returns the edit that replaces a worker's task by a further brief. A review, once asked for, stays.
func taskOf(b briefs.Brief) func(*worker.Task) {
	return func(task *worker.Task) {
		keys := b.TaskKeys
		keys.Review = keys.Review || task.Review
		keys.Weight = cmp.Or(keys.Weight, task.Weight)
		*task = worker.Task{Title: b.Title(), GoalDigest: worker.DigestOf(b.Goal), TaskKeys: keys}
	}
}
