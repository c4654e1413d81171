package forge

import (
	"context"
	"slices"
	"strings"
)

// LabelsIn splits a list of labels at its commas.
func LabelsIn(list string) (labels []string) {
	for label := range strings.SplitSeq(list, ",") {
		labels = append(labels, strings.TrimSpace(label))
	}
	return labels
}

// HasLabel reports whether the issue has a label, or each of several that are separated by commas.
func (i Issue) HasLabel(label string) bool {
	return !slices.ContainsFunc(LabelsIn(label), func(wanted string) bool {
		return !slices.ContainsFunc(i.Labels, func(has string) bool { return strings.EqualFold(has, wanted) })
	})
}

// HasLabel is Issue.HasLabel for a pull request.
func (p Pull) HasLabel(label string) bool { return Issue{Labels: p.Labels}.HasLabel(label) }

// Adds reports whether the event adds a label, or one of several that are separated by commas.
func (e IssueEvent) Adds(label string) bool {
	return slices.ContainsFunc(LabelsIn(label), func(one string) bool { return strings.EqualFold(one, e.Label) })
}

// WhyNotAsked returns "" if a writer has asked wavedeck, by the label, to look after the pull request as it is now.
func WhyNotAsked(ctx context.Context, hub Forge, pull Pull, label string) (string, error) {
	events, err := hub.PullLabelEvents(ctx, pull.Number)
	if err != nil {
		return "", err
	}
	var last IssueEvent
	for _, event := range events {
		if event.Adds(label) {
			last = event
		}
	}
	if byWriter, err := hub.CanWrite(ctx, last.By); err != nil || !byWriter {
		return "its label is not from someone who can write to the repository", err
	}
	if isOutsiders, err := IsOutsiders(ctx, hub, pull); err != nil || !isOutsiders {
		return "", err
	}
	switch pushedAt, err := hub.PushedAt(ctx, pull); {
	case err != nil || pushedAt.IsZero():
		return "it is an outsider's, and the forge does not say whether the label came after its last push", err
	case !pushedAt.Before(last.At):
		return "an outsider has pushed to it since it got the label; to approve that, add the label again", nil
	}
	return "", nil
}
