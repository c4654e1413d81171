package tui

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/text"
)

// A picker chooses a brief file for the form.
type picker struct {
	form     *form
	query    *textField
	root     string   // the checkout
	files    []string // relative to the checkout
	matches  []string
	selected int
}

func (m *model) openPicker(f *form) tea.Cmd {
	p := &picker{form: f, query: newTextField("› ", "part of a name, or any path")}
	m.page = p
	root := f.repoFolder()
	p.root = root
	return m.startJob("looking for briefs", func() updateFunc {
		if a, err := m.backend.openFolder(root); err == nil {
			_, root = a.Place()
		}
		files := markdownFiles(root)
		return func(*model) tea.Cmd {
			p.root, p.files = root, files
			p.match()
			return nil
		}
	})
}

// markdownFiles walks the folder and does not ask git, because briefs are often in ignored files.
func markdownFiles(root string) (files []string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		if path == root {
			return nil // entry is nil if root cannot be read.
		}
		name, _ := filepath.Rel(root, path)
		if entry.IsDir() && skipsFolder(name) {
			return fs.SkipDir
		}
		if !entry.IsDir() && strings.EqualFold(filepath.Ext(name), ".md") {
			files = append(files, name)
		}
		return nil
	})
	return files
}

// skipsFolder is true for hidden folders, dependencies, and folders more than three levels down.
func skipsFolder(path string) bool {
	name := filepath.Base(path)
	return name[0] == '.' || name == "node_modules" || name == "vendor" || strings.Count(path, "/") > 2
}

func (p *picker) match() {
	query := strings.ToLower(p.query.Value())
	p.selected = 0
	p.matches = slices.DeleteFunc(slices.Clone(p.files), func(name string) bool {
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
		p.selected = min(p.selected+1, max(len(p.matches)-1, 0))
	case "up":
		p.selected = max(p.selected-1, 0)
	case "enter":
		p.form.file, p.form.focus = p.chosenPath(), goalInput
		m.page = p.form
	default:
		before := p.query.Value()
		p.query.input(msg)
		if p.query.Value() != before {
			p.match()
		}
	}
	return nil
}

// chosenPath is the selected file. If no file matches, the query is taken as a path.
func (p *picker) chosenPath() string {
	path := strings.TrimSpace(p.query.Value())
	if len(p.matches) > 0 {
		path = p.matches[p.selected]
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.root, path)
}

func (p *picker) draw(m *model, w, h int) block {
	t := m.theme
	b := block{lines: []string{t.heading("Brief file", t.quiet.render(text.Count(len(p.matches), "file")), w)}}
	b.addBlock(" ", p.query.draw(t, w-2))
	height := max(h-2, 1)
	first := scrollToShow(0, p.selected, height, len(p.matches))
	for i := first; i < min(first+height, len(p.matches)); i++ {
		name := text.Escape(p.matches[i])
		if i == p.selected {
			b.add(t.selectedLine(fit("  "+bold.render(name), w-1)))
		} else {
			b.add("   " + name)
		}
	}
	return b
}
