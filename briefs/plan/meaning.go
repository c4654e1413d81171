package plan

import (
	"os/exec"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
)

// permissionVerbs end a scope that is a permission, such as fs.read.
var permissionVerbs = strings.Fields(`read write exec execute run list create update delete edit send call fetch get post
	push admin manage use access invoke search query`)

// isPermission tells repo:read and fs.read from a path.
func (r Request) isPermission(scope string) bool {
	if strings.Contains(scope, ":") {
		return true
	}
	lastWord := scope[strings.LastIndexAny(scope, "._-")+1:]
	isFile := r.IsFile != nil && r.IsFile(scope)
	return !strings.ContainsAny(scope, "/*?[{") && slices.Contains(permissionVerbs, strings.ToLower(lastWord)) && !isFile
}

// paths keeps the scopes that are globs.
func (r Request) paths(scopes []string) []string {
	var all []string
	for _, scope := range scopes {
		if globs, err := text.Globs([]string{scope}, false); err == nil && !r.isPermission(scope) {
			all = append(all, globs...)
		}
	}
	return all
}

var shellWords = strings.Fields(`. : [ ! { cd command echo eval exec exit export false for if printf set test true umask until while case`)

// isCommand tells a command from prose by its first word: a shell builtin, an assignment, a path or a program.
func isCommand(verification string) bool {
	words := strings.Fields(strings.TrimLeft(verification, "( \t\n"))
	if len(words) == 0 {
		return false
	}
	first := strings.Trim(words[0], `"';`)
	_, err := exec.LookPath(first)
	return err == nil || slices.Contains(shellWords, first) || strings.ContainsAny(first, "/=$")
}
