package plan

import (
	"cmp"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// A File is a brief to be written. Its name is a plain one, with no folder.
type File struct {
	Name, Content string
	Warnings      []string
}

// Briefs turns each assignment into a brief. isAgent says whether there is an
// agent profile of a runner's name.
func (p Packet) Briefs(isAgent func(name string) bool) ([]File, error) {
	var files []File
	taken := map[string]bool{"readme": true} // a folder's README is not read as a brief
	for _, a := range p.Assignments {
		stem := cmp.Or(briefs.Slug(text.Clip(a.Member, 48)), "member")
		name := stem
		for n := 2; taken[name]; n++ {
			name = stem + "-" + strconv.Itoa(n)
		}
		taken[name] = true
		keys := frontMatter{Name: name, Owns: p.request.paths(a.NeededScope)}
		var warnings []string
		if a.Runner != "" && isAgent(a.Runner) {
			keys.Agent = a.Runner
		} else if a.Runner != "" {
			warnings = append(warnings, "its runner "+text.QuoteShort(a.Runner)+" is no agent that wavedeck knows, so the default agent takes it")
		}
		if unmatched := slices.DeleteFunc(slices.Clone(keys.Owns), p.request.namesFile); len(unmatched) > 0 {
			warnings = append(warnings, "its scope "+text.QuoteList(unmatched)+" names no file, which is right only if it is to make new ones")
		}
		if !blank(a.Skill) {
			keys.Skills = []string{a.Skill}
		}
		switch {
		case len(keys.Owns) == 0:
			keys.Kind = worker.KindReader // with no owns, any other kind could change every file
		case isCommand(a.Verification):
			keys.Check = strings.TrimSpace(a.Verification)
		case !blank(a.Verification):
			warnings = append(warnings, fmt.Sprintf("its verification begins with %s, which is no program on PATH, so it is in the body, "+
				"and the brief has no check", text.QuoteShort(strings.Fields(a.Verification)[0])))
		}
		head, err := yaml.Marshal(keys)
		if err != nil {
			return nil, err
		}
		content := "---\n" + string(head) + "---\n" + p.body(a, keys.Check != "")
		if len(content) > text.MaxMessage {
			tooLarge := &text.LimitError{What: "a brief", Limit: text.MaxMessage}
			return nil, fmt.Errorf("the assignment of %s is %w", text.QuoteShort(a.Member), tooLarge)
		}
		files = append(files, File{name + ".md", content, warnings})
	}
	return files, nil
}

type frontMatter struct {
	Name   string      `yaml:"name"`
	Agent  string      `yaml:"agent,omitempty"`
	Kind   worker.Kind `yaml:"kind,omitempty"`
	Owns   []string    `yaml:"owns,omitempty"`
	Check  string      `yaml:"check,omitempty"`
	Skills []string    `yaml:"skills,omitempty"`
}

func (p Packet) body(a Assignment, checked bool) string {
	parts := []string{strings.TrimSpace(a.Task)}
	if briefs.OpensWithKeys(a.Task) {
		parts = slices.Insert(parts, 0, "Do the task below.")
	}
	add := func(label, s string) {
		if !blank(s) {
			parts = append(parts, label+strings.TrimSpace(s))
		}
	}
	add("It serves this objective: ", p.Objective)
	add("Context: ", a.InputContext)
	add("Constraints: ", p.request.constraints)
	add("It is done when:\n- ", strings.Join(withoutBlanks(a.Acceptance), "\n- "))
	if !checked {
		add("Verification: ", a.Verification)
	}
	isPath := func(scope string) bool { return len(p.request.paths([]string{scope})) > 0 }
	permissions := slices.DeleteFunc(slices.Clone(a.NeededScope), isPath)
	add("The plan asks for these permissions, and does not grant them: ", strings.Join(permissions, ", "))
	for _, s := range a.Evidence {
		parts = append(parts, text.Fence("Evidence "+text.Quote(s.ID), s.Text))
	}
	return text.EscapeLines(strings.Join(parts, "\n\n")) + "\n"
}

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

func (r Request) namesFile(glob string) bool { return r.IsFile == nil || r.IsFile(glob) }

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
