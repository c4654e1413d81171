package scaffold

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/shell"
	"github.com/wavedeck/wavedeck/internal/text"
	"go.yaml.in/yaml/v3"
)

// An Import is what another tool's settings say, as they were written. They may be a stranger's.
type Import struct {
	File     string   // at the top of the checkout; empty if there is none
	Warnings []string // of what is not taken, even if there is no File

	setup, check, dev, teardown []string
	copies, links               []string // globs of ignored files
	project                     project
}

// FindImport reads the first of the other tools' files that the checkout has, unless it has our settings already.
func FindImport(root string) (Import, error) {
	if project(root).has(settings.FileName) {
		return Import{}, nil
	}
	var none Import
	for _, name := range []string{".workmux.yaml", ".workmux.yml", "conductor.json"} {
		doc, err := text.ReadFile(filepath.Join(root, name), text.MaxMessage, "a settings file")
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var i Import
		if err == nil {
			i, err = parseImport(name, doc)
		}
		if err != nil {
			return Import{}, apperr.Errorf("%s: %s", name, text.Escape(text.Clip(err.Error(), 300))).
				WithHint("mend that file, or move it away, and run init again")
		}
		if len(i.Texts()) > 0 {
			i.File, i.project = name, project(root)
			return i, nil
		}
		none.Warnings = append(none.Warnings, name+" has no command or file that init knows how to take")
	}
	return none, nil
}

func parseImport(name, doc string) (Import, error) {
	parse := parseWorkmux
	if filepath.Ext(name) == ".json" {
		parse = parseConductor
	}
	i, err := parse(doc)
	if slices.Contains(i.Texts(), "<global>") {
		i.Warnings = []string{name + `: "<global>" stands for your own settings of workmux, which are not read; add what you need of them`}
	}
	for _, list := range []*[]string{&i.setup, &i.check, &i.dev, &i.teardown, &i.copies, &i.links} {
		for n, item := range *list {
			(*list)[n] = strings.TrimSpace(strings.ReplaceAll(item, "\r\n", "\n"))
		}
		*list = slices.DeleteFunc(*list, func(item string) bool { return item == "" || item == "<global>" })
	}
	if slices.ContainsFunc(i.Texts(), func(s string) bool { return text.EscapeLines(s) != s }) {
		return i, errors.New("a command or a path has a control character")
	}
	return i, err
}

func parseConductor(doc string) (Import, error) {
	var file struct {
		Scripts struct{ Setup, Run, Archive string }
	}
	err := json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(doc), "{}")), &file)
	s := file.Scripts
	return Import{setup: []string{s.Setup}, dev: []string{s.Run}, teardown: []string{s.Archive}}, err
}

// A yamlList may be written as one value.
type yamlList []string

func (l *yamlList) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = yamlList{node.Value}
		return nil
	}
	return node.Decode((*[]string)(l))
}

// parseWorkmux finds the dev server and any install among the panes, by their words. The others run an agent or an editor.
func parseWorkmux(doc string) (Import, error) {
	type window struct{ Panes []struct{ Command string } }
	var file struct {
		PostCreate yamlList `yaml:"post_create"`
		PreMerge   yamlList `yaml:"pre_merge"`
		PreRemove  yamlList `yaml:"pre_remove"`
		Files      struct{ Copy, Symlink yamlList }
		First      window `yaml:",inline"`
		Windows    []window
	}
	err := yaml.Unmarshal([]byte(doc), &file)
	i := Import{setup: file.PostCreate, check: file.PreMerge, teardown: file.PreRemove, copies: file.Files.Copy, links: file.Files.Symlink}
	serves := regexp.MustCompile(`(^|[\s/:])(dev|serve|server|runserver|start)($|[\s:.])`)
	installs := regexp.MustCompile(`^\w+ (install|ci|sync)( --?[\w-]+)*( && |$)`)
	installsBelow := regexp.MustCompile(`^\(?\s*cd \S+ && \w+ (install|ci|sync)( --?[\w-]+)*\s*\)?$`)
	prints := regexp.MustCompile(`\b(echo|printf) ('[^']*'|"[^"]*"|[^;&|\n'"])*`)
	for _, w := range append(file.Windows, file.First) {
		for _, pane := range w.Panes {
			install := cmp.Or(installs.FindString(pane.Command), installsBelow.FindString(pane.Command))
			i.setup = append(i.setup, strings.TrimSuffix(install, " && "))
			rest := pane.Command[len(install):]
			if i.dev == nil && serves.MatchString(prints.ReplaceAllString(rest, "")) && !strings.Contains(rest, "<agent") {
				i.dev = []string{rest}
			}
		}
	}
	return i, err
}

// Texts lists every command and glob.
func (i Import) Texts() []string {
	return slices.Concat(i.setup, i.check, i.dev, i.teardown, i.copies, i.links)
}

// IsIn reports whether another version of the file has one of the texts. In a version that does not parse it looks for
// the text's words, since mending a file's syntax does not make its commands one's own.
func (i Import) IsIn(written, version string) bool {
	doc, err := text.Read(strings.NewReader(version), text.MaxMessage, "a settings file")
	if other, parseErr := parseImport(i.File, doc); err == nil && parseErr == nil {
		return slices.Contains(other.Texts(), written)
	}
	words := strings.FieldsFunc(written, func(r rune) bool { return strings.ContainsRune(" \t\n\\\"'", r) })
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(cmp.Or(doc, version), word) })
}

// Includes returns the globs to copy into each worktree, and those that are left out: what is outside the checkout, and
// a folder that was shared through a link, such as node_modules.
func (i Import) Includes() (globs, leftOut []string) {
	for n, glob := range slices.Concat(i.copies, i.links) {
		info, err := os.Stat(filepath.Join(string(i.project), glob))
		isSharedFolder := n >= len(i.copies) && (err != nil || info.IsDir())
		if isSharedFolder || !filepath.IsLocal(glob) || strings.Contains(glob, "\n") {
			leftOut = append(leftOut, glob)
		} else {
			globs = append(globs, filepath.Clean(glob))
		}
	}
	return globs, leftOut
}

// Lines spells the import as the lines that it would add to our settings.
func (i Import) Lines() (lines []string) {
	for _, key := range []string{"deps", "setup", "check", "dev", "teardown"} {
		if commands := i.commands(key); len(commands) > 0 {
			lines = append(lines, setting(key, commands, ""))
		}
	}
	return lines
}

// commands returns the value for one of our keys.
func (i Import) commands(key string) (commands []string) {
	deps, setup := i.project.splitInstalls(i.setup)
	for _, command := range map[string][]string{"deps": deps, "setup": setup, "check": i.check, "dev": i.dev, "teardown": i.teardown}[key] {
		commands = append(commands, i.project.translate(command))
	}
	return commands
}

// translate gives a command the other tool's variables, and its shell if it needs that. A workspace's name is that of
// the folder, and not the worker's, so that the teardown after a check leaves the worker's own database alone.
func (p project) translate(command string) string {
	var scripts, exports string
	for _, path := range shell.Scripts(command, "") {
		if info, err := os.Lstat(filepath.Join(string(p), path)); err == nil && info.Mode().IsRegular() {
			scripts += p.read(path)
		}
	}
	for _, v := range []struct{ names, value string }{
		{"CONDUCTOR_ROOT_PATH WM_PROJECT_ROOT", "$WAVEDECK_MAIN"},
		{"CONDUCTOR_PORT", "$WAVEDECK_PORT"},
		{"CONDUCTOR_WORKSPACE_PATH WM_WORKTREE_PATH WM_CONFIG_DIR", "$(pwd)"},
		{"CONDUCTOR_WORKSPACE_NAME WM_HANDLE", "${PWD##*/}"},
		{"WM_BRANCH_NAME", "$(git rev-parse --abbrev-ref HEAD)"},
		{"CONDUCTOR_DEFAULT_BRANCH WM_TARGET_BRANCH", `$(git -C "$WAVEDECK_MAIN" rev-parse --abbrev-ref HEAD)`},
	} {
		for name := range strings.FieldsSeq(v.names) {
			mention := regexp.MustCompile(`\b` + name + `\b`)
			if ours, isRenamed := strings.CutPrefix(v.value, "$WAVEDECK_"); isRenamed && !mention.MatchString(scripts) {
				command = mention.ReplaceAllString(command, "WAVEDECK_"+ours)
			} else if mention.MatchString(command + "\n" + scripts) {
				exports += fmt.Sprintf(` %s="%s"`, name, v.value)
			}
		}
	}
	if regexp.MustCompile(`(^|[;&|\n]\s*)source |\[\[ |&>`).MatchString(command) {
		command = shellquote.Join("bash", "-ec", command)
	}
	if exports != "" {
		return "export" + exports + "; " + command
	}
	return command
}
