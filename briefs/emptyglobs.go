package briefs

import (
	"path"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/text"
)

// A glob that misses its files protects nothing. These are only warnings, because a glob may be for files that do
// not exist yet.

// checkGlobs warns of the globs of a brief that seem to miss the files that they were meant for.
func (p *preflight) checkGlobs(e *entry) {
	if p.Files == nil {
		return
	}
	// A wrong glob in owns makes the verdict fail, so it loses nothing. Only the commonest slip is worth a warning.
	for _, glob := range e.Owns {
		if hasSpace(glob) {
			p.checkGlob(e.at("owns"), "owns", glob, false)
		}
	}
	// The new tests that prove names are not expected to exist, but the worker must be allowed to write them.
	for _, glob := range e.Prove {
		if strings.ContainsAny(glob, "*?") || hasSpace(glob) {
			p.checkGlob(e.at("prove"), "prove", glob, false)
		}
		owned, tests := p.tree.scope(e.Owns, nil), p.tree.scope([]string{glob}, nil)
		if len(e.Owns) > 0 && p.tree.overlap(owned, tests, true) == (Overlap{}) {
			p.warn(e.at("prove"), "prove %s matches nothing that the worker may change; add it to owns, or correct it",
				text.QuoteShort(glob))
		}
	}
	for _, glob := range e.Protect {
		v := e.values["protect"]
		p.checkGlob(v.at, "protect", glob, v.level > fromDefaults || isProjectFile(v.at.File))
	}
}

func (p *preflight) checkCriticalGlobs() {
	if p.Files == nil {
		return
	}
	at := Position(p.Settings.CriticalAt)
	for _, glob := range p.Settings.Critical {
		p.checkGlob(at, "critical", glob, !slices.Contains(p.Settings.UsersCritical, glob))
	}
}

// isProjectFile is false for the user's settings. Those serve every repository, so their globs need not match here.
func isProjectFile(file string) bool { return path.Base(file) == settings.FileName }

func hasSpace(glob string) bool { return strings.ContainsAny(glob, " \u00a0") }

func (p *preflight) checkGlob(at Position, key, glob string, shouldMatch bool) {
	matchesAny := slices.ContainsFunc(p.tree.compile(glob), func(x *pattern) bool { return len(p.tree.matches(x)) > 0 })
	if !matchesAny && hasSpace(glob) {
		p.warn(at, "%s is one glob, and matches no file; put commas between several", text.QuoteShort(glob))
		return
	}
	if key == "owns" {
		return
	}
	for _, wider := range widerGlobs(glob, matchesAny) {
		if missed := p.firstMissedFile(wider, glob); missed != "" {
			p.warn(at, "%s %s does not match %s; to match at any depth, write %s",
				key, text.QuoteShort(glob), text.Quote(missed), text.QuoteShort(wider))
			return
		}
	}
	if !matchesAny && shouldMatch {
		p.warn(at, "%s %s matches no committed file; check its spelling, from the top of the repository",
			key, text.QuoteShort(glob))
	}
}

// widerGlobs lists what the author may have meant by glob, most likely first.
// Many of them are what the same pattern means in .gitignore.
func widerGlobs(glob string, matchesAny bool) []string {
	var wider []string
	folder, name := path.Split(glob)
	hasWildcard := strings.ContainsAny(name, "*?")
	switch {
	case name == "**":
		// It already matches at any depth below its folder.
	case name == "*":
		wider = append(wider, glob+"*")
	case strings.HasPrefix(name, "**"):
		wider = append(wider, folder+"**/"+name[1:])
	case hasWildcard && (folder == "" || !matchesAny):
		wider = append(wider, folder+"**/"+name)
	}
	if !matchesAny {
		anywhere := "**/" + strings.TrimPrefix(glob, "**/")
		wider = append(wider, glob+"/**", anywhere, anywhere+"/**")
	}
	return wider
}

// firstMissedFile returns a file that wider matches and glob does not, or "".
func (p *preflight) firstMissedFile(wider, glob string) string {
	written := p.tree.compile(glob)
	for _, x := range p.tree.compile(wider) {
		for _, i := range p.tree.matches(x) {
			if file := p.tree.files[i]; !written.match(file) {
				return file
			}
		}
	}
	return ""
}
