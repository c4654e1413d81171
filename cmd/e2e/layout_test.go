package e2e_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	module   = "github.com/wavedeck/wavedeck/"
	repoRoot = "../.."
)

// layers lists every package of the product. A package may import only those below it.
var layers = []string{
	"cmd/wavedeck",
	"cmd/cli",
	"cmd/mcp",
	"tui",
	"cmd/demo",
	"cmd/demo/scripted",
	"cmd/api",
	"cmd/run",
	"cmd/app",
	"cmd/doctor",
	"cmd/server",
	"gate/describe",
	"gate",
	"gate/land",
	"gate/verify",
	"gate/decide",
	"gate/forge/github",
	"panes/machine/linker",
	"panes/machine/kube",
	"panes",
	"panes/host",
	"panes/changes",
	"panes/machine",
	"panes/workspace",
	"panes/agents",
	"panes/pane",
	"panes/screen",
	"briefs/plan",
	"briefs/scaffold",
	"briefs",
	"worktree",
	"internal/inbox",
	"internal/settings",
	"internal/ledger",
	"internal/worker",
	"internal/secret",
	"internal/link",
	"internal/socket",
	"internal/proc",
	"internal/sandbox",
	"internal/text",
	"internal/notice",
	"internal/apperr",
	"internal/crashpoint",
	"skills",
}

// developmentFolders hold code that is not in the binary. It may import any package.
var developmentFolders = []string{"cmd/e2e/", "internal/testkit/", "cmd/tools/"}

func TestEachPackageImportsOnlyThoseBelowIt(t *testing.T) {
	for _, file := range productFiles(t) {
		rank := slices.Index(layers, filepath.Dir(file))
		if rank < 0 {
			t.Errorf("%s is in a package that has no place in the layout", file)
			continue
		}
		for _, imported := range ourImports(t, file) {
			if slices.Index(layers, imported) <= rank {
				t.Errorf("%s imports %s, which is not below it", file, imported)
			}
		}
	}
}

// productFiles lists the Go files that are neither tests nor development tools, by their paths in the repository.
func productFiles(t *testing.T) []string {
	var files []string
	err := filepath.WalkDir(repoRoot, func(path string, _ fs.DirEntry, err error) error {
		file := strings.TrimPrefix(path, repoRoot+"/")
		isSource := strings.HasSuffix(file, ".go") && !strings.HasSuffix(file, "_test.go")
		isDevelopment := strings.HasSuffix(filepath.Dir(file), "test") ||
			slices.ContainsFunc(developmentFolders, func(folder string) bool { return strings.HasPrefix(file, folder) })
		if isSource && !isDevelopment {
			files = append(files, file)
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d files: %v", len(files), err)
	}
	return files
}

// ourImports lists the packages of this module that a file imports.
func ourImports(t *testing.T, file string) []string {
	parsed, err := parser.ParseFile(token.NewFileSet(), filepath.Join(repoRoot, file), nil, parser.ImportsOnly)
	if err != nil {
		t.Fatal(err)
	}
	var imports []string
	for _, spec := range parsed.Imports {
		if imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ours {
			imports = append(imports, imported)
		}
	}
	return imports
}
