package text

import "strings"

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
