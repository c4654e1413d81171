package app

import (
	"context"
	"net/http"
	"slices"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// attachImages fetches the images of an issue's parts, and adds them to the worker's attachments. It returns the paragraph
// that names them, or "". One that cannot be had does not keep the work back.
func (a *App) attachImages(ctx context.Context, w *ledger.Worker, tracker forge.Tracker, parts []briefs.IssuePart) (string, error) {
	const mostImages, mostBytes = 10, 10 << 20
	endings := map[string]string{"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "image/webp": ".webp"}
	var addresses, names []string
	for _, part := range parts {
		for _, address := range part.Images {
			if !slices.Contains(addresses, address) {
				addresses = append(addresses, address)
			}
		}
	}
	images := map[string][]byte{}
	for _, address := range addresses[:min(len(addresses), mostImages)] {
		data, err := tracker.Upload(ctx, address)
		if ending := endings[http.DetectContentType(data)]; err == nil && ending != "" && len(data) <= mostBytes {
			name := "issue-" + worker.DigestOf(address)[:8] + ending
			names, images[name] = append(names, name), data
		}
	}
	paragraph := briefs.IssueImages(names, len(addresses)-len(names))
	if len(names) == 0 {
		return paragraph, ctx.Err()
	}
	commit, err := a.Repo.AddAttachments(ctx, w.Spec.Attachments, images)
	if err == nil {
		err = a.sendAttachments(ctx, w, commit)
	}
	if err == nil {
		_, err = w.Update(ctx, func(e ledger.Edit) error {
			e.Spec.Attachments = commit
			return nil
		})
	}
	return paragraph, err
}

// attachToBrief gives a worker that has not begun the images of those parts of its issue that its brief has.
func (a *App) attachToBrief(ctx context.Context, w *ledger.Worker, tracker forge.Tracker, issue briefs.Issue, heard briefs.Heard) error {
	parts := slices.DeleteFunc(slices.Clone(issue.Parts), func(part briefs.IssuePart) bool { return !part.IsHeard(heard) })
	paragraph, err := a.attachImages(ctx, w, tracker, parts)
	if err != nil || paragraph == "" {
		return err
	}
	_, err = w.Update(ctx, func(e ledger.Edit) error {
		_, err := replaceGoal(e, e.Goal(), e.Goal()+"\n\n"+paragraph)
		return err
	})
	return err
}

// attachIssues is attachToBrief for the workers of dispatch --issue. A run does that as each of its workers starts.
func (d *dispatch) attachIssues(ctx context.Context, workers []*ledger.Worker) error {
	for _, w := range workers {
		i := slices.IndexFunc(d.Issues, func(issue briefs.Issue) bool { return issue.URL == w.Spec.IssueURL })
		if d.tracker == nil || i < 0 {
			continue
		}
		if err := d.attachToBrief(ctx, w, d.tracker, d.Issues[i], d.Issues[i].HeardIn(w.Goal())); err != nil {
			return err
		}
	}
	return nil
}
