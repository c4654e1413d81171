package github

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
	"github.com/wavedeck/wavedeck/internal/text"
)

func (c *Client) JobOutput(ctx context.Context, job forge.Job) ([]string, error) {
	if job.ID == "" {
		return nil, nil
	}
	log, err := c.download(ctx, "/actions/jobs/"+job.ID+"/logs") // only a job of GitHub Actions has one
	if rest.UnlessFinal(ctx, err) != nil {
		return nil, err
	}
	annotations, err := c.annotations(ctx, job.ID)
	parts := append(failingSteps(string(log)), annotations)
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" }), rest.UnlessFinal(ctx, err)
}

var (
	stampOrReturn = text.Pattern(`(?m)^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z |\r`)
	stepStart     = text.Pattern(`(?m)^(##\[group\]Run |Post job cleanup\.)`)
)

// failingSteps cuts from a log of GitHub Actions each step that has an error, from its command to its last error. A log with
// no error is returned up to its clean-up.
func failingSteps(log string) (steps []string) {
	const mostSteps = 3
	log = stampOrReturn().ReplaceAllString(ansi.Strip(log), "")
	work, _, _ := strings.Cut(log, "\nPost job cleanup.")
	starts := stepStart().FindAllStringIndex(log, -1)
	from := 0
	for _, next := range append(starts, []int{len(log)}) {
		step, isCleanUp := log[from:next[0]], from >= len(work)
		from = next[0]
		lastError := strings.LastIndex("\n"+step, "\n##[error]")
		if lastError < 0 || len(steps) == mostSteps || isCleanUp && len(steps) > 0 {
			continue
		}
		message, _, _ := strings.Cut(step[lastError:], "\n")
		steps = append(steps, step[:lastError]+message)
	}
	if len(steps) == 0 {
		return []string{strings.TrimSpace(work)}
	}
	return steps
}

// annotations lists the errors that a check run has put on lines of code.
func (c *Client) annotations(ctx context.Context, id string) (string, error) {
	type annotation struct {
		Path, Title, Message string
		Line                 int    `json:"start_line"`
		Level                string `json:"annotation_level"`
	}
	listed, err := rest.Get[[]annotation](ctx, c, "/check-runs/"+id+"/annotations?per_page=100")
	var lines []string
	for _, a := range listed {
		if a.Level != "notice" && a.Level != "warning" {
			lines = append(lines, fmt.Sprintf("%s:%d: %s", a.Path, a.Line, strings.TrimSpace(a.Title+" "+a.Message)))
		}
	}
	return strings.Join(lines, "\n"), err
}
