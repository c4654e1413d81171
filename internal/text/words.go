package text

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// Words splits a command that was written as one string where a list is
// expected. No shell will run it, so one that needs a shell is an error.
func Words(s string) ([]string, error) {
	words, err := shellquote.Split(s)
	if err != nil {
		return nil, fmt.Errorf("%s; write it as a list of words", strings.ToLower(err.Error()))
	}
	quoted := strings.ContainsAny(s, `'"\`)
	for _, w := range words {
		operator := slices.Contains([]string{"&&", "||", "|", ";", "&", "<", ">", ">>", "2>&1"}, w)
		unquotedSyntax := !quoted && strings.ContainsAny(w, ";|$`")
		if operator || unquotedSyntax {
			return nil, errors.New(`no shell runs it; write ["sh", "-c", "..."]`)
		}
	}
	return words, nil
}

// Bool reads the usual spellings of yes and no.
func Bool(s string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(s)) {
	case "true", "yes", "y", "on", "1":
		return true, nil
	case "false", "no", "n", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%s is neither true nor false", QuoteShort(s))
}

// QuoteForAnyShell joins words so that sh, fish and tcsh all read them back. Inside single quotes, fish still reads a backslash
// and tcsh a "!", so those go outside. No quoting gets a line break through all three.
func QuoteForAnyShell(words ...string) string {
	outside := strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`, `!`, `'\!'`)
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + outside.Replace(word) + "'"
	}
	return strings.Join(quoted, " ")
}
