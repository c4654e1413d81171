package briefs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wavedeck/wavedeck/internal/text"
)

type sourceText struct {
	text string
	err  error
}

func (p *preflight) readSources(e *entry) {
	e.Context = p.readContext()
	bytesLeft := text.MaxMessage
	for _, group := range []struct {
		key     string
		sources []Source
	}{{"spec", e.Spec}, {"reference", e.Reference}, {"evidence", e.Evidence}} {
		v := e.values[group.key]
		folders := []string{p.Root, filepath.Dir(v.at.File)}
		if v.level == fromFlag {
			folders = []string{".", p.Root}
		}
		// Past the limit the brief is refused for its size, whatever else it names.
		for i := 0; i < len(group.sources) && bytesLeft >= 0; i++ {
			s := &group.sources[i]
			found := p.findSource(s.Path, folders)
			if found.err != nil {
				p.refuse(v.at, "%s %s: %v", group.key, text.QuoteShort(s.Path), found.err)
			}
			s.Text = found.text
			bytesLeft -= len(s.Text)
		}
	}
}

func (p *preflight) readContext() []Source {
	path := p.Settings.Context
	if path == "" {
		return nil
	}
	found := p.readSource(path)
	if found.err != nil {
		p.refuse(Position(p.Settings.ContextAt), "context %s: %v", text.Quote(path), found.err)
	}
	if rel, err := filepath.Rel(p.Root, path); err == nil && filepath.IsLocal(rel) {
		path = rel
	}
	return []Source{{path, found.text}}
}

func (p *preflight) findSource(path string, folders []string) (found sourceText) {
	if filepath.IsAbs(path) {
		return p.readSource(path)
	}
	for _, folder := range folders {
		found = p.readSource(filepath.Join(folder, path))
		if !errors.Is(found.err, fs.ErrNotExist) {
			break
		}
	}
	return found
}

// readSource reads a file once for the whole wave.
func (p *preflight) readSource(path string) sourceText {
	s, ok := p.sources[path]
	if ok {
		return s
	}
	// Opening a pipe would wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		s.err = errors.New("not a regular file")
	} else {
		s.text, s.err = text.ReadFile(path, text.MaxMessage, "a brief")
	}
	p.sources[path] = s
	return s
}
