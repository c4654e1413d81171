package far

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

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/panes/remote"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

const (
	environmentAction = "environment"
	// shellTimeout bounds a start-up file that waits for something.
	shellTimeout = 5 * time.Second
)

func printEnvironment() error {
	fmt.Print(link.Mark)
	return json.NewEncoder(os.Stdout).Encode(os.Environ())
}

// takeLoginEnvironment gives this process the variables that the user has at a prompt on this machine. An agent that
// nvm or the like installed is only on that PATH. Bash reads different files with and without -l.
func takeLoginEnvironment(ctx context.Context, self, root string) {
	var interactive, login []string
	var shells sync.WaitGroup
	shells.Go(func() { interactive = environmentOfShell(ctx, self, "-ic") })
	shells.Go(func() { login = environmentOfShell(ctx, self, "-ilc") })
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

// environmentOfShell returns nil if the shell does not get as far as its command.
func environmentOfShell(ctx context.Context, self, flags string) (env []string) {
	ctx, cancel := context.WithTimeout(ctx, shellTimeout)
	defer cancel()
	command := "exec " + shellquote.Join(self, remote.Verb, environmentAction)
	shell := exec.CommandContext(ctx, cmp.Or(os.Getenv("SHELL"), "sh"), flags, command)
	shell.SysProcAttr, shell.WaitDelay = &syscall.SysProcAttr{Setsid: true}, 100*time.Millisecond
	printed, _ := shell.Output()
	_, encoded, _ := bytes.Cut(printed, []byte(link.Mark))
	_ = json.NewDecoder(bytes.NewReader(encoded)).Decode(&env)
	return env
}

// runInWorktree is "wavedeck exec" on this machine. It ends this process with the command's exit code.
func runInWorktree(ctx context.Context, folder string, argv []string) error {
	dir, err := ledger.WorkerDirAt(folder)
	if err != nil {
		return err
	}
	cmd, err := workspace.UserCommand(ctx, dir.Load(), argv)
	if err != nil {
		return err
	}
	return workspace.Become(cmd)
}
