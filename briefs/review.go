package briefs

import (
	"cmp"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

const askedLabel = "What it was asked"

// pairReview adds the worker that reviews e.
func (p *preflight) pairReview(e *entry) {
	if !e.Review || e.StandsFor != 0 {
		return
	}
	if len(worker.ReviewName(e.Name)) > maxName {
		p.refuse(e.at("name"), "%q leaves no room for -review in %d characters", e.Name, maxName)
		return
	}
	goal := "Review the work of " + text.Quote(e.Name) + "."
	if e.Goal != "" {
		goal += " Judge it by what it was asked, and do not carry that out yourself.\n\n" +
			quoted(askedLabel, e.Goal)
	}
	if len(e.Check) > 0 {
		goal += "\n\n" + quoted("Its checks", strings.Join(e.Check, "\n"))
	}
	review := &entry{draft: e.draft, values: e.values, hasBadMachine: e.hasBadMachine, Brief: Brief{
		Name:        worker.ReviewName(e.Name),
		Goal:        goal,
		File:        e.File,
		Subject:     e.Name,
		Notify:      e.Notify,
		ForeignKeys: e.ForeignKeys,
		Spec:        e.Spec,
		Reference:   e.Reference,
		Evidence:    e.Evidence,
		Context:     e.Context,
		RoleText:    strings.TrimSpace(p.Settings.Roles[worker.RoleWorker]),
		FixedKeys: worker.FixedKeys{
			Role: worker.RoleWorker, Base: e.Base, Dir: e.Dir, Sandbox: e.Sandbox, Machine: e.Machine,
			Agent: e.Agent, Model: e.Model, PermissionMode: e.PermissionMode, Args: e.Args, Command: e.Command,
		},
		TaskKeys: worker.TaskKeys{
			Kind: worker.KindReview, Weight: worker.WeightNeedsClaude,
			Attempts: e.Attempts, CheckTimeout: e.CheckTimeout, Output: e.Output,
			Deadline: e.Deadline, MaxTokens: e.MaxTokens,
		},
	}}
	if e.Weight == worker.WeightNeedsHuman {
		review.Weight, review.AwaitsApproval = worker.WeightNeedsHuman, e.AwaitsApproval
	}
	byWeight := p.Settings.Weights[review.Weight]
	otherAgent := byWeight.Agent != "" && byWeight.Agent != e.Agent
	if otherAgent || len(byWeight.Command) > 0 {
		review.Agent, review.Command = byWeight.Agent, byWeight.Command
		review.Model, review.Args = "", nil
	}
	if len(review.Command) == 0 {
		review.Model = cmp.Or(byWeight.Model, review.Model)
	} else {
		review.PermissionMode = ""
	}
	e.review = review
	p.reserveName(review)
}
