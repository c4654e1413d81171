package text

import (
	"strconv"
	"strings"
)

// YAMLError splits the YAML library's error into its line, or 0, and its message.
func YAMLError(err error) (line int, message string) {
	message = strings.TrimPrefix(err.Error(), "yaml: ")
	if where, rest, ok := strings.Cut(message, ": "); ok {
		if n, err := strconv.Atoi(strings.TrimPrefix(where, "line ")); err == nil {
			line, message = n, rest
		}
	}
	// The parser counts lines from 0, and the scanner from 1.
	for _, parser := range []string{"did not find expected key", "did not find expected ','", "did not find expected '-'", "did not find expected node"} {
		if strings.HasPrefix(message, parser) {
			line++
		}
	}
	return line, Visible(Clip(message, 200))
}
