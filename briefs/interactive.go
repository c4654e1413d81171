package briefs

import (
	"strings"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// renderInteractive returns only what the person wrote: there are no rules to state, as the person steers.
func renderInteractive(b Brief) (string, error) {
	var p page
	p.add(b.Goal, sourceBlocks(b))
	if len(b.Skills) > 0 {
		p.add("Use these skills: " + joined(b.Skills) + ".")
	}
	prompt := strings.TrimSpace(p.String())
	if prompt == "" {
		return worker.BlankText, nil
	}
	if strings.ContainsAny(prompt[:1], "!/#") {
		p.paragraphs = append([]string{"The task:"}, p.paragraphs...)
	}
	if strings.HasSuffix(prompt, `\`) {
		p.add("That is all.")
	}
	return p.within("a rendered brief")
}
