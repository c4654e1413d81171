package proc

import (
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"
)

// goWork returns the value of GOWORK for the checkout. If the file is not tracked, it makes a copy that uses the
// checkout's modules.
func (r *redirector) goWork(path string) string {
	if own := r.source(path); own != path || !filepath.IsAbs(path) {
		return own
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return path // go says what is wrong
	}
	work, err := modfile.ParseWork(path, data, nil)
	if err != nil {
		r.leakf("GOWORK names a file that wavedeck cannot read: %v", err)
		return path
	}
	redirected := false
	redirect := func(line *modfile.Line, dir string) {
		dir = absolute(filepath.Dir(path), dir)
		own := r.source(dir)
		redirected = redirected || own != dir
		line.Token[len(line.Token)-1] = modfile.AutoQuote(own)
	}
	for _, use := range work.Use {
		redirect(use.Syntax, use.Path)
	}
	for _, replace := range work.Replace {
		if isFolder := replace.New.Version == ""; isFolder {
			redirect(replace.Syntax, replace.New.Path)
		}
	}
	if !redirected {
		return path
	}
	own := r.scratchFor(path)
	r.note(replaceFile(own, string(modfile.Format(work.Syntax)), 0o600))
	return own
}
