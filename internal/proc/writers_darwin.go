package proc

import (
	"errors"
	"os/exec"
	"strconv"
	"strings"
)

// Writers returns the processes that have one of the files open for writing.
func Writers(paths []string) (writers []Process, err error) {
	if len(paths) == 0 {
		return nil, nil
	}
	// A line is "p" and a pid, or "a" and the access mode of one of that process's files.
	out, err := exec.Command("/usr/sbin/lsof", append([]string{"-w", "-F", "pa", "--"}, paths...)...).Output()
	if _, foundTooFew := errors.AsType[*exec.ExitError](err); err != nil && !foundTooFew {
		return nil, err
	}
	pid := 0
	for line := range strings.FieldsSeq(string(out)) {
		if digits, ok := strings.CutPrefix(line, "p"); ok {
			pid, _ = strconv.Atoi(digits)
		} else if writer, err := Identify(pid); err == nil && (line == "aw" || line == "au") {
			writers = append(writers, writer)
		}
	}
	return writers, nil
}
