package gitlab

import (
	"context"
	"net/http"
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
	r, err := rest.Request(ctx, c, http.MethodGet, job.ID+"/trace", nil)
	if err != nil || len(r.Body) == 0 {
		return nil, rest.UnlessFinal(ctx, err)
	}
	return []string{scriptOf(string(r.Body))}, nil
}

const stamp = `\d{4}-\d\d-\d\dT[\d:.]+Z [0-9a-f]{2}[OE]` // a plus after it continues the line before

var (
	lineStart   = text.Pattern(`(?m)\n` + stamp + `\+|^` + stamp + ` `)
	sectionEnd  = text.Pattern(`section_end:\d+$`)
	failureLine = text.Pattern(`ERROR: Job failed.*`)
	sectionMark = text.Pattern(`section_(start|end):\d+:[^\r\n]*|\r`)
)

// scriptOf cuts from a job's log the output of its script, and the runner's last word. If the script never began, it
// returns all of it.
func scriptOf(log string) string {
	log = lineStart().ReplaceAllString(ansi.Strip(log), "")
	if _, tail, began := strings.Cut(log, ":step_script\r"); began {
		script, after, _ := strings.Cut(tail, ":step_script\r")
		log = sectionEnd().ReplaceAllString(script, "") + failureLine().FindString(after)
	}
	return strings.TrimSpace(sectionMark().ReplaceAllString(log, ""))
}
