package cmd_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// Imports run one way between the top-level folders, and the ledger is a leaf. Tests may reach up for clitest.
func TestImportsRunOneWay(t *testing.T) {
	const module = "github.com/wavedeck/wavedeck/"
	rank := map[string]int{"cmd": 6, "tui": 5, "panes": 4, "gate": 3, "worktree": 2, "briefs": 2, "skills": 1}
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		from := strings.Split(filepath.ToSlash(path), "/")[1]
		if rank[from] == 0 {
			t.Errorf("%s is outside the layout", path)
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			to, _, _ := strings.Cut(imported, "/")
			if ours && (to != from && rank[to] >= rank[from] || strings.HasPrefix(path, "../gate/ledger/")) {
				t.Errorf("%s imports %s", path, imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
