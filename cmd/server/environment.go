package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

const (
	environmentAction = "environment"
	// shellTimeout bounds a start-up file that waits for something.
	shellTimeout = 5 * time.Second
)

// A shellState is what a shell gives to the commands that it runs.
type shellState struct {
	Env []string
	// Shell is the shell's program, if it read the command from its input and the system can tell.
	Shell string
}

func printEnvironment(isFromInput bool) error {
	state := shellState{Env: os.Environ()}
	if isFromInput {
		state.Shell, _ = os.Readlink(fmt.Sprintf("/proc/%d/exe", os.Getppid()))
	}
	fmt.Print(link.Mark)
	return json.NewEncoder(os.Stdout).Encode(state)
}

// takeLoginEnvironment gives this process the variables that the user has at a prompt on this machine. An agent that
// nvm or the like installed is only on that PATH. Bash reads different files with and without -l.
func takeLoginEnvironment(ctx context.Context, self, root string) {
	var interactive, login []string
	var shells sync.WaitGroup
	shells.Go(func() { interactive = environmentAtPrompt(ctx, self, "-ic") })
	shells.Go(func() { login = environmentAtPrompt(ctx, self, "-ilc") })
	shells.Wait()
	path := filepath.SplitList(os.Getenv("PATH"))
	for _, entry := range slices.Concat(interactive, login) {
		name, value, _ := strings.Cut(entry, "=")
		if name == "PATH" {
			// What a start-up file adds goes first. An image's own PATH stays, though /etc/profile drops it.
			added := slices.DeleteFunc(filepath.SplitList(value), func(dir string) bool { return slices.Contains(path, dir) })
			path = append(added, path...)
		} else if !slices.Contains([]string{"_", "PWD", "OLDPWD", "SHLVL"}, name) {
			_ = os.Setenv(name, value)
		}
	}
	_ = os.Setenv("PATH", strings.Join(path, string(os.PathListSeparator)))
	_ = os.Setenv("LANG", cmp.Or(os.Getenv("LANG"), "C.UTF-8"))
	_ = os.Setenv("WAVEDECK_HOME", filepath.Join(root, "state"))
}

// environmentAtPrompt returns nil if the user's shell does not get as far as a command.
func environmentAtPrompt(ctx context.Context, self, flags string) []string {
	state := askShell(ctx, self, cmp.Or(os.Getenv("SHELL"), "sh"), flags, nil)
	if state.Shell != "" {
		// With no terminal, that shell was not interactive, and so has skipped files such as .zshrc.
		if again := askShell(ctx, self, state.Shell, "-ic", state.Env); again.Env != nil {
			return again.Env
		}
	}
	return state.Env
}

// askShell gives a shell the command both as an argument and as its input. If a start-up file starts another shell, that
// one reads the input. There is no terminal: a start-up file might attach it to the user's tmux.
func askShell(ctx context.Context, self, program, flags string, env []string) (state shellState) {
	ctx, cancel := context.WithTimeout(ctx, shellTimeout)
	defer cancel()
	command := text.QuoteForAnyShell(self, machine.Verb, environmentAction)
	args := []string{flags, "exec " + command}
	if flags == "-ilc" && strings.HasSuffix(program, "csh") {
		args = []string{"-l"} // it takes no other flag with this one
	}
	shell := exec.CommandContext(ctx, program, args...)
	shell.Env, shell.Stdin = env, strings.NewReader(" "+command+" input; exit\n")
	shell.SysProcAttr, shell.WaitDelay = &syscall.SysProcAttr{Setsid: true}, 100*time.Millisecond
	printed, _ := shell.Output()
	_, encoded, _ := bytes.Cut(printed, []byte(link.Mark))
	_ = json.NewDecoder(bytes.NewReader(encoded)).Decode(&state)
	return state
}

// runInWorktree is "wavedeck exec" on this machine. It ends this process with the command's exit code.
func runInWorktree(ctx context.Context, argument string) error {
	folder, argv, err := machine.DecodeExec(argument)
	if err != nil {
		return err
	}
	dir, err := ledger.WorkerDirAt(folder)
	if err != nil {
		return err
	}
	cmd, err := machine.Of(dir.Load()).Command(ctx, argv, true)
	if err != nil {
		return err
	}
	return workspace.Become(cmd)
}
