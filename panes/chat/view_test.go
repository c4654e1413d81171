package chat

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestWrappingLosesNoCharacter(t *testing.T) {
	v := View{cols: 40}
	for _, role := range []string{"request", "user", "assistant"} {
		for n := range 80 {
			command := "echo " + strings.Repeat("a", n) + "; rm -f a-b --世界 END"
			var shown string
			for _, row := range v.rows(Entry{role, command}) {
				shown += ansi.Strip(ansi.Truncate(row, v.cols, "…"))
			}
			if !strings.HasSuffix(strings.ReplaceAll(shown, " ", ""), strings.ReplaceAll(command, " ", "")) {
				t.Fatalf("%s %q is shown as %q", role, command, shown)
			}
		}
	}
}
