package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// The hooks that wavedeck runs.
const (
	PreCommit = "pre-commit"
	CommitMsg = "commit-msg"
	PrePush   = "pre-push"
)

// HookNames lists the hooks that wavedeck runs.
func HookNames() []string { return []string{PreCommit, CommitMsg, PrePush} }

// Hooks are what the user's own "git commit" and "git push" would run.
type Hooks struct {
	// Dir holds the hooks that are files.
	Dir string
	// Tools is searched after PATH. Hook managers look there, and a clean checkout may lack its own.
	Tools string
	// ByName has the hooks that exist and do something.
	ByName map[string]Hook
}

// A Hook is all that runs for one of git's events.
type Hook struct {
	Configured []string // commands from git's config, which run before the file
	HasFile    bool
	// LacksStub is set for a husky script whose stub is missing, as when only a worker's setup has run husky.
	LacksStub bool
	// Text is the commands and the file. For husky, it has the user's script in place of husky's stub.
	Text string
}

// Hooks finds the hooks. A relative core.hooksPath is taken from the given checkout, so that a worker can neither
// replace a hook nor lack one that is generated and ignored.
func (r *Repo) Hooks(ctx context.Context, checkout string) (Hooks, error) {
	records, err := r.commitConfig(ctx, checkout)
	if err != nil {
		return Hooks{}, err
	}
	var config hookConfig
	for record := range slices.Chunk(records, 2) {
		key, value, _ := strings.Cut(record[1], "\n")
		isRunnersOwn := record[0] == "command" && slices.ContainsFunc(fixedConfig, func(setting string) bool {
			return strings.EqualFold(setting, key+"="+value)
		})
		if !isRunnersOwn {
			config.set(key, value)
		}
	}
	if strings.HasPrefix(config.dir, "~") {
		expand := git{dir: checkout, config: []string{"wavedeck.path=" + config.dir}}
		if config.dir, err = expand.line(ctx, "config", "--type=path", "wavedeck.path"); err != nil {
			return Hooks{}, err
		}
	}
	if len(config.events) > 0 && !runsConfiguredHooks(ctx) {
		config.events = nil
	}
	hooks := Hooks{
		Dir:   cmp.Or(config.dir, filepath.Join(r.Common, "hooks")),
		Tools: filepath.Join(checkout, "node_modules", ".bin"), ByName: map[string]Hook{},
	}
	if !filepath.IsAbs(hooks.Dir) {
		hooks.Dir = filepath.Join(checkout, hooks.Dir)
	}
	for _, name := range HookNames() {
		hook := Hook{Configured: config.commandsFor(name)}
		hook.Text, hook.HasFile = hooks.readFile(name)
		if _, err := os.Stat(hooks.Dir); err != nil && hooks.top() != hooks.Dir {
			script, err := os.ReadFile(filepath.Join(hooks.top(), name))
			hook.Text, hook.LacksStub = string(script), err == nil
		}
		hook.Text = strings.Join(append(slices.Clone(hook.Configured), hook.Text), "\n")
		if hook.HasFile || hook.LacksStub || len(hook.Configured) > 0 {
			hooks.ByName[name] = hook
		}
	}
	return hooks, nil
}

// hookConfig is what git's config says about hooks.
type hookConfig struct {
	dir      string
	events   [][2]string // a hook's name and its event, in the order in which they run
	commands map[string]string
	disabled []string // the names of hooks and of events
}

func (c *hookConfig) set(key, value string) {
	dot := strings.LastIndex(key, ".")
	name := strings.TrimPrefix(key[:dot], "hook.")
	switch key[dot+1:] {
	case "hookspath":
		c.dir = value
	case "command":
		if c.commands == nil {
			c.commands = map[string]string{}
		}
		c.commands[name] = value
	case "event": // an empty one clears the hook's list
		c.events = slices.DeleteFunc(c.events, func(e [2]string) bool { return e[0] == name && (value == "" || e[1] == value) })
		c.events = append(c.events, [2]string{name, value})
	case "enabled":
		c.disabled = slices.DeleteFunc(c.disabled, func(other string) bool { return other == name })
		if slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(value)) {
			c.disabled = append(c.disabled, name)
		}
	}
}

func (c *hookConfig) commandsFor(event string) (commands []string) {
	for _, e := range c.events {
		isDisabled := slices.Contains(c.disabled, e[0]) || slices.Contains(c.disabled, event)
		if e[1] == event && !isDisabled && c.commands[e[0]] != "" {
			commands = append(commands, c.commands[e[0]])
		}
	}
	return commands
}

// runsConfiguredHooks reports whether git is new enough to read hooks from its config. Such a git can list them.
func runsConfiguredHooks(ctx context.Context) bool {
	usage, _ := git{dir: "/"}.command(ctx, []string{"hook", "-h"}).CombinedOutput()
	return strings.Contains(string(usage), "git hook list")
}

// readFile returns the text of a hook's file, and reports whether running that would do anything.
func (h Hooks) readFile(name string) (string, bool) {
	// Git LFS's own hook only uploads, which Push does anyway.
	const onlyLFS = `\A#!/bin/sh\n(command -v git-lfs .*\n)?git lfs pre-push "\$@"\s*\z`
	path := filepath.Join(h.Dir, name)
	if info, err := os.Stat(path); err != nil || info.IsDir() || info.Mode()&0o111 == 0 {
		return "", false
	}
	content, _ := os.ReadFile(path) // running it reports the error
	if isHuskyStub := h.top() != h.Dir && strings.Contains(string(content), `/h"`); isHuskyStub {
		script, err := os.ReadFile(filepath.Join(h.top(), name))
		return string(script), !errors.Is(err, fs.ErrNotExist)
	}
	return string(content), !regexp.MustCompile(onlyLFS).Match(content)
}

// top is the folder with all of the hooks' files. husky keeps its stubs in a folder "_", and the scripts above that.
func (h Hooks) top() string {
	if filepath.Base(h.Dir) == "_" {
		return filepath.Dir(h.Dir)
	}
	return h.Dir
}

// Folders lists what a sandbox must be able to read in order to run the hooks.
func (h Hooks) Folders() []string {
	if len(h.ByName) == 0 {
		return nil
	}
	return []string{h.top()}
}

// Has reports whether the hook exists.
func (h Hooks) Has(name string) bool {
	_, has := h.ByName[name]
	return has
}

// CopyTo returns the hooks as they are in a folder of another machine, and the files to write there, by their paths.
func (h Hooks) CopyTo(folder string) (Hooks, map[string][]byte, error) {
	const maxBytes = 4 << 20
	files, size := map[string][]byte{}, 0
	top := os.DirFS(h.top())
	err := fs.WalkDir(top, ".", func(name string, _ fs.DirEntry, _ error) (err error) {
		info, statErr := fs.Stat(top, name)
		if statErr != nil || !info.Mode().IsRegular() || strings.HasSuffix(name, ".sample") {
			return nil //nolint:nilerr // a hook that needs what cannot be read says so when it runs
		}
		if size += int(info.Size()); size > maxBytes {
			return fmt.Errorf("the hooks in %q are over %d MiB, which is too much to send", h.top(), maxBytes>>20)
		}
		files[filepath.Join(folder, name)], err = fs.ReadFile(top, name)
		return err
	})
	return Hooks{Dir: folder + strings.TrimPrefix(h.Dir, h.top()), ByName: h.ByName}, files, err
}

// lefthookIsMissing is what lefthook's script prints, before it exits 0, when it has run nothing.
const lefthookIsMissing = "Can't find lefthook in PATH"

// Command returns the shell command that runs a hook in the current folder, with a file as its input.
//
// It does not use "git hook run", which before git 2.40 cannot give input. That also sets GIT_DIR in a linked worktree,
// so that a hook's tests which make repositories of their own would change the user's.
func (h Hooks) Command(name, input string, args ...string) string {
	hook := h.ByName[name]
	var programs [][]string
	for _, command := range hook.Configured {
		programs = append(programs, []string{"/bin/sh", "-c", command + ` "$@"`, command})
	}
	file := filepath.Join(h.Dir, name)
	switch {
	case hook.LacksStub:
		const stub = `[ "$HUSKY" = 0 ] || PATH=node_modules/.bin:$PATH sh -e "$0" "$@"`
		programs = append(programs, []string{"/bin/sh", "-c", stub, filepath.Join(h.top(), name)})
	case strings.Contains(hook.Text, lefthookIsMissing):
		const script = `out=$("$@" 2>&1); code=$?; printf '%s\n' "$out"; case $out in *"$0") exit 127; esac; exit $code`
		programs = append(programs, []string{"/bin/sh", "-c", script, lefthookIsMissing, file})
	case hook.HasFile:
		programs = append(programs, []string{file})
	}
	path := `"$(git --exec-path):$PATH"`
	if h.Tools != "" {
		path += ":" + shellquote.Join(h.Tools)
	}
	commands := []string{"export GIT_EDITOR=: GIT_LFS_SKIP_PUSH=1 PATH=" + path}
	for _, program := range programs {
		commands = append(commands, shellquote.Join(append(program, args...)...)+" <"+shellquote.Join(input))
	}
	return strings.Join(commands, " && ")
}
