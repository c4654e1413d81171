package workspace

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

// ToolVerb is the hidden verb that runs RunTool.
const ToolVerb = "_tool"

// ForgeTools names the programs that a worker runs through wavedeck, which marks the comments that they post. It is set
// by package cli, because the forges are above this package.
var ForgeTools []string

// withForgeTools adds to a list of folders the one whose scripts stand in for those ForgeTools that are installed.
func withForgeTools(l *ledger.Ledger, path string) (string, error) {
	for _, tool := range ForgeTools {
		if _, err := exec.LookPath(tool); err != nil {
			continue
		}
		folder, err := l.StandIn(tool, "#!/bin/sh\nexec \"${0%/*}/../wavedeck\" "+ToolVerb+" \"$0\" \"$@\"\n")
		if err != nil {
			return "", err
		}
		path += string(os.PathListSeparator) + folder
	}
	return path, nil
}

// RunTool runs the program for which a script stands in, with its call changed. It returns the program's exit code.
func RunTool(script string, args []string, change func(tool string, args []string, stdin io.Reader) ([]string, io.Reader)) (int, error) {
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool {
		return filepath.Base(folder) == filepath.Base(filepath.Dir(script))
	})
	if err := os.Setenv("PATH", strings.Join(folders, string(os.PathListSeparator))); err != nil {
		return 0, err
	}
	tool := filepath.Base(script)
	args, stdin := change(tool, args, os.Stdin)
	cmd := exec.Command(tool, args...)
	if stdin == os.Stdin && cmd.Err == nil {
		cmd.Dir = "."
		return 0, Become(cmd)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, os.Stdout, os.Stderr
	err := cmd.Run()
	if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		return exit.ExitCode(), nil
	}
	return 0, err
}
