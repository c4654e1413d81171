package pool

import (
	"io"
	"path"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/listing"
	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/shell"
)

// recipeFiles are what a task runner reads without being told to.
var recipeFiles = map[string][]string{
	"make":  {"Makefile", "makefile", "GNUmakefile"},
	"gmake": {"Makefile", "makefile", "GNUmakefile"},
	"just":  {"justfile", "Justfile", ".justfile"},
	"task":  {"Taskfile.yml", "Taskfile.yaml"},
	"rake":  {"Rakefile"},
}

// namedFiles are the paths that commands name, themselves or through the shell scripts and package scripts that they run.
// Any word counts as a path, since one that no file has does no harm.
type namedFiles struct {
	checkout *Checkout
	packages map[string]packageFile
	paths    map[string]bool
	globs    globs
	seen     map[[2]string]bool // commands, with their folders
}

// maxFollowed ends the search when a script runs itself from ever new folders.
const maxFollowed = 200

func (n namedFiles) has(file string) bool {
	return n.paths[file] || n.paths["Makefile"] && path.Ext(file) == ".mk" || n.globs.match(file)
}

func (n namedFiles) follow(command, dir string) {
	if n.seen[[2]string{command, dir}] || len(n.seen) >= maxFollowed {
		return
	}
	n.seen[[2]string{command, dir}] = true
	dirs := []string{dir}
	for _, call := range shell.Calls(command) {
		dirs = call.Folders(dirs)
		for i, word := range call.Words {
			if i > 0 && call.Words[i-1] == "-C" {
				dirs = append(dirs, shell.Paths(word, []string{dir})...)
			}
		}
		program, script := path.Base(call.Words[0]), call.Script()
		for _, word := range slices.Concat(call.Words, recipeFiles[program], []string{script}) {
			isRun := word == script || program == "." || program == "source"
			for _, file := range shell.Paths(word[strings.LastIndex(word, "=")+1:], dirs) {
				n.paths[file] = true
				if isRun {
					n.followScript(file, dirs)
				}
			}
			if slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, program) {
				for _, dir := range dirs {
					n.follow(n.packages[dir].Scripts[word], dir)
				}
			}
		}
	}
	n.globs.add(command, dirs...)
}

func (n namedFiles) followScript(file string, dirs []string) {
	script := n.checkout.readStart(file)
	if path.Ext(file) == ".sh" || strings.Contains(shebang(script), "sh") {
		for _, dir := range append(slices.Clip(dirs), path.Dir(file)) { // scripts often go to their own folder
			n.follow(script, dir)
		}
	}
}

// readStart returns the first part of a file of the checkout, or "" if there is no such file or an install has made it.
func (c *Checkout) readStart(file string) string {
	if e := c.files.Find(file); e == nil || e.Origin == listing.Installed {
		return ""
	}
	f, err := sandbox.OpenFile(c.Dir, file)
	if err != nil {
		return ""
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, 64<<10))
	return string(data)
}

// shebang returns a script's #! line, or "".
func shebang(script string) string {
	if line, _, _ := strings.Cut(script, "\n"); strings.HasPrefix(line, "#!") {
		return line
	}
	return ""
}
