package e2e_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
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
	"cmd/demo",
	"cmd/demo/scripted",
	"cmd/api",
	"cmd/run",
	"cmd/app",
	"cmd/doctor",
	"cmd/server",
	"cmd/migrate",
	"tui",
	"gate/describe",
	"gate",
	"gate/prune",
	"gate/land",
	"gate/verify",
	"gate/verify/judges",
	"gate/decide",
	"gate/forge/connect",
	"gate/forge/gitea",
	"gate/forge/github",
	"gate/forge/gitlab",
	"gate/forge/rest",
	"gate/forge",
	"panes/machine/linker",
	"panes/machine/kube",
	"panes/devserver",
	"panes",
	"panes/host",
	"panes/driver/acp",
	"panes/driver/terminal",
	"panes/driver/command",
	"panes/driver",
	"panes/changes",
	"panes/machine",
	"panes/workspace",
	"panes/pool",
	"panes/agents",
	"panes/chat",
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
	"internal/listing",
	"internal/proc",
	"internal/shell",
	"internal/sandbox",
	"internal/socket",
	"internal/text",
	"internal/notice",
	"internal/apperr",
	"internal/disk",
	"internal/crashpoint",
	"internal/async",
	"skills",
}

// developmentFolders hold code that is not in the binary.
var developmentFolders = []string{"cmd/e2e/", "internal/testkit/", "cmd/tools/"}

func TestEachPackageImportsOnlyThoseBelowIt(t *testing.T) {
	for _, file := range goFiles(t) {
		if !isProduct(file) {
			continue
		}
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

func TestOnlyOnePackageNamesAForge(t *testing.T) {
	const connect = "gate/forge/connect"
	for _, file := range goFiles(t) {
		for _, imported := range ourImports(t, file) {
			mayImport := imported == connect || filepath.Dir(file) == connect || imported == "gate/forge/rest" && strings.HasPrefix(file, "gate/forge/")
			if isProduct(file) && strings.HasPrefix(imported, "gate/forge/") && !mayImport {
				t.Errorf("%s imports %s, and should ask through package forge", file, imported)
			}
		}
	}
}

// folders is the order of the top-level folders.
var folders = []string{"cmd", "tui", "gate", "panes", "briefs", "worktree", "internal", "skills"}

// This holds for tests and their helpers too.
func TestEachFolderImportsOnlyThoseBelowIt(t *testing.T) {
	rank := func(path string) int { return slices.Index(folders, strings.Split(path, "/")[0]) }
	for _, file := range goFiles(t) {
		if rank(file) < 0 {
			t.Errorf("%s is in a new top-level folder", file)
		}
		for _, imported := range ourImports(t, file) {
			if rank(imported) < rank(file) {
				t.Errorf("%s imports %s, which is in a folder above it", file, imported)
			}
		}
	}
}

func TestTheModelAndTheDecisionDoNoIO(t *testing.T) {
	io := regexp.MustCompile(`"(os|os/exec|net|syscall|context|.*/internal/ledger)"|time\.(Now|Since|Until)\(`)
	for _, file := range goFiles(t) {
		if folder := filepath.Dir(file); isProduct(file) && (folder == "internal/worker" || folder == "gate/decide") {
			if source, err := os.ReadFile(filepath.Join(repoRoot, file)); err != nil || io.Match(source) {
				t.Errorf("%s uses %s (%v)", file, io.Find(source), err)
			}
		}
	}
}

func TestFewFilesAskWhatKindOfWorkerTheyHave(t *testing.T) {
	for _, kind := range []struct{ what, owners, question string }{
		{"has a pull request", `gate/(forge|land)`, `\.(PullRequest|HasPull\w*)\(|\.Pushed\.Pull\b`},
		{"is on another machine", `panes/machine`, `\.(IsElsewhere|IsLocal)\(\)|\.Placement [!=]= nil`},
		{"is sandboxed", `panes/workspace|internal/sandbox`, `\.Sandboxed\(|\b(if|case) [^{\n]*\b(e|b|s|w|spec|Spec|keys)\.Sandbox[ :)]`},
	} {
		owners := regexp.MustCompile(`^(` + kind.owners + `|internal/(worker|ledger))/`)
		question := regexp.MustCompile(kind.question)
		askers := slices.DeleteFunc(goFiles(t), func(file string) bool {
			source, err := os.ReadFile(filepath.Join(repoRoot, file))
			if err != nil {
				t.Fatal(err)
			}
			return !isProduct(file) || owners.MatchString(file) || !question.Match(source)
		})
		t.Logf("%s: %q", kind.what, askers)
		if len(askers) > 5 {
			t.Errorf("more than five files ask whether a worker %s, so give its type a method for what they want to know", kind.what)
		}
	}
}

// isProduct reports whether a file is in the binary.
func isProduct(file string) bool {
	isTest := strings.HasSuffix(file, "_test.go") || strings.HasSuffix(filepath.Dir(file), "test")
	return !isTest && !slices.ContainsFunc(developmentFolders, func(folder string) bool { return strings.HasPrefix(file, folder) })
}

// goFiles lists the Go files, by their paths in the repository.
func goFiles(t *testing.T) []string {
	var files []string
	err := filepath.WalkDir(repoRoot, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") {
			files = append(files, strings.TrimPrefix(path, repoRoot+"/"))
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
