package gitea

import (
	"io"
	"os"
	"regexp"
	"slices"

	"github.com/wavedeck/wavedeck/gate/forge/rest"
	"golang.org/x/term"
)

// MarkComments returns a call of tea that posts the same comments as the given one, with wavedeck's mark. Any other call
// is returned as it is.
func MarkComments(args []string, stdin io.Reader) ([]string, io.Reader) {
	// tea joins its last arguments into a body. This begins one, so that it is neither trimmed nor taken for a flag.
	const unseen = "<!-- -->\n\n"
	c := &rest.Call{Args: slices.Clone(args), Stdin: stdin}
	rename := func(from, to string) { c.Rewrite(func(_, value string) (string, string) { return to, value }, from) }
	switch noun, verb := rest.CommandOf(args); {
	case noun == "api" && slices.ContainsFunc(args, regexp.MustCompile(`^\S*repos/\S+/(comments|reviews)\b`).MatchString):
		rename("--field", "-f")
		rename("--Field", "-F")
		c.MarkAPI()
		rename("--raw-field", "-f")
	case noun == "comment" || noun == "c":
		var piped []byte // tea would put it after the mark
		if file, isFile := stdin.(*os.File); !isFile || !term.IsTerminal(int(file.Fd())) {
			piped, _ = io.ReadAll(stdin) // a closed input has nothing to add
		}
		_, body := c.MarkValue("", unseen+string(piped))
		c.Args = append(c.Args, body)
	case slices.Contains([]string{"pulls", "pull", "pr"}, noun) && verb == "reject":
		_, body := c.MarkValue("", unseen)
		c.Args = append(c.Args, body)
	}
	return c.Args, c.Stdin
}
