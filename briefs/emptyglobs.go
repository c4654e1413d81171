package briefs

import (
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/text"
)

// A glob that misses its files protects nothing. These are only warnings, because a glob may be for files that do
// not exist yet. A wrong glob in owns or prove needs none: it makes the verdict fail, so it loses nothing.
// The user's settings serve every repository, so their globs need not match here.

func (p *preflight) checkGlobs(e *entry) {
	for _, glob := range e.Protect {
		v := e.values["protect"]
		p.checkGlob(v.at, "protect", glob, v.level > fromDefaults || settings.IsProjectFile(v.at.File))
	}
}

func (p *preflight) checkSettingsGlobs() {
	s := p.Settings
	for _, glob := range s.Critical {
		p.checkGlob(Position(s.CriticalAt), "critical", glob, !slices.Contains(s.UsersCritical, glob))
	}
	for _, glob := range s.Deps.Inputs {
		p.checkGlob(Position(s.DepsInputsAt), "deps-inputs", glob, settings.IsProjectFile(s.DepsInputsAt.File))
	}
}

func (p *preflight) checkGlob(at Position, key, glob string, shouldMatch bool) {
	if p.Files == nil {
		return
	}
	wider := glob // what the same pattern covers in .gitignore
	if strings.HasSuffix(glob, "/*") {
		wider += "*"
	} else if !strings.Contains(glob, "/") && strings.ContainsAny(glob, "*?") {
		wider = "**/" + glob
	}
	if missed := p.firstFile(wider, glob); missed != "" {
		p.warn(at, "%s %s does not match %s; to match at any depth, write %s",
			key, text.QuoteShort(glob), text.Quote(missed), text.QuoteShort(wider))
	} else if shouldMatch && p.firstFile(glob) == "" {
		p.warn(at, "%s %s matches no committed file; spell it from the top of the repository, with commas between several",
			key, text.QuoteShort(glob))
	}
}

// firstFile returns a file that glob matches and none of the exceptions does, or "".
func (p *preflight) firstFile(glob string, except ...string) string {
	excepted := p.tree.compile(except...)
	for _, x := range p.tree.compile(glob) {
		for _, i := range p.tree.matches(x) {
			if file := p.tree.files[i]; !excepted.match(file) {
				return file
			}
		}
	}
	return ""
}
