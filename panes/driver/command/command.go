// Package command drives a plain command. It is not typed to, but is started anew with each message.
package command

import (
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

// maxArgument is the most that Linux passes in one argument.
const maxArgument = 128<<10 - 1

// Argv puts text in place of each argument that is {brief}, or ends in ={brief}. It is never put inside a longer
// argument, which a shell might read.
func Argv(command []string, text string) ([]string, error) {
	argv := make([]string, len(command))
	for i, arg := range command {
		prefix, endsInBrief := strings.CutSuffix(arg, "{brief}")
		isFlag := strings.HasPrefix(prefix, "-") && strings.HasSuffix(prefix, "=")
		if endsInBrief && (prefix == "" || isFlag) {
			arg = prefix + text
			if len(arg) > maxArgument {
				return nil, apperr.Errorf("the brief is over the 128 KiB limit of one argument").
					WithHint("have the command read the file $WAVEDECK_BRIEF instead of {brief}")
			}
		}
		argv[i] = arg
	}
	return argv, nil
}

// Driver is the driver.Driver of a plain command.
type Driver struct{}

// Program returns the worker's command, with the message in it.
func (Driver) Program(w *ledger.Worker, message string) (workspace.Program, error) {
	argv, err := Argv(slices.Concat(w.Spec.Command, w.Spec.Args), message)
	return workspace.Program{Argv: argv, Subfolder: w.Spec.Dir}, err
}
