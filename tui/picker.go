package tui

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/text"
)

// picker chooses a brief file for the form.
type picker struct {
	form    *form
	query   *field
	files   []string // under the checkout
	matches []string
	at      int
}

func (m *model) openPicker(f *form) tea.Cmd {
	p := &picker{form: f, query: newField("› ", "part of a name, or any path")}
	m.page = p
	return m.start("looking for briefs", func() outcome {
		files := markdownFiles(m.root)
		return func(*model) tea.Cmd { p.files = files; p.match(); return nil }
	})
}

// markdownFiles includes files that git ignores, as briefs often are. It looks
// three folders down, and not in hidden ones or dependencies.
func markdownFiles(root string) (files []string) {
	_ = filepath.WalkDir(root, func(path string, e fs.DirEntry, _ error) error {
		name, _ := filepath.Rel(root, path)
		switch {
		case path == root: // e is nil if it cannot be read
		case e.IsDir() && (e.Name()[0] == '.' || e.Name() == "node_modules" || e.Name() == "vendor" || strings.Count(name, "/") > 2):
			return fs.SkipDir
		case !e.IsDir() && strings.EqualFold(filepath.Ext(name), ".md"):
			files = append(files, name)
		}
		return nil
	})
	return files
}

func (m *model) relative(path string) string { return strings.TrimPrefix(path, m.root+"/") }

func (p *picker) match() {
	query := strings.ToLower(p.query.Value())
	p.at, p.matches = 0, slices.DeleteFunc(slices.Clone(p.files), func(name string) bool {
		return !strings.Contains(strings.ToLower(name), query)
	})
}

func (*picker) hints() []hint {
	return []hint{{"↑↓", "move"}, {"enter", "choose"}, {"esc", "back"}}
}

func (p *picker) input(m *model, msg tea.Msg) tea.Cmd {
	switch keyName(msg) {
	case "esc", "ctrl+c":
		m.page = p.form
	case "down":
		p.at = max(min(p.at+1, len(p.matches)-1), 0)
	case "up":
		p.at = max(p.at-1, 0)
	case "enter":
		path := strings.TrimSpace(p.query.Value())
		if len(p.matches) > 0 {
			path = p.matches[p.at]
		}
		if path != "" && !filepath.IsAbs(path) {
			path = filepath.Join(m.root, path)
		}
		p.form.file, p.form.focus, m.page = path, goalBox, p.form
	default:
		before := p.query.Value()
		if p.query.input(msg); p.query.Value() != before {
			p.match()
		}
	}
	return nil
}

func (p *picker) draw(m *model, w, h int) block {
	t := m.theme
	b := block{lines: []string{t.heading("Brief file", t.quiet.of(count(len(p.matches), "file")), w)}}
	b.place(" ", p.query.draw(t, w-2))
	room := max(h-2, 1)
	first := max(p.at-room+1, 0)
	for i := first; i < min(first+room, len(p.matches)); i++ {
		if name := text.Escape(p.matches[i]); i == p.at {
			b.add(t.selected.under(fit(t.accent.of("▌")+"  "+bold.of(name), w)))
		} else {
			b.add("   " + name)
		}
	}
	return b
}
