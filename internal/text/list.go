package text

import (
	"fmt"
	"strings"
)

// QuoteList quotes the first few items for a message, and counts the rest.
func QuoteList(items []string) string {
	const maxShown = 5
	var quoted []string
	for _, item := range items[:min(len(items), maxShown)] {
		quoted = append(quoted, fmt.Sprintf("%q", item))
	}
	if len(items) > maxShown {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(items)-maxShown)
	}
	return strings.Join(quoted, ", ")
}
