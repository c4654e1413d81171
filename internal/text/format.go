package text

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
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

// Count writes a number with its noun, as in "1 file" and "3 files". The noun's plural must be made by adding "s".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Duration spells d as a person would write it, such as "45m" for 45m0s.
func Duration(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

// ParseDuration is time.ParseDuration with days of 24 hours too, which come first, as in "7d" or "1d12h".
func ParseDuration(s string) (time.Duration, error) {
	count, rest, hasDays := strings.Cut(s, "d")
	if !hasDays {
		count, rest = "0", s
	}
	hours, hoursErr := time.ParseDuration(count + "h")
	d, err := time.ParseDuration(cmp.Or(rest, "0"))
	isNumber := strings.Trim(count, "0123456789.") == ""
	if s == "" || err != nil || hoursErr != nil || !isNumber || hasDays && (d < 0 || hours > (math.MaxInt64-d)/24) {
		return 0, fmt.Errorf("%s is not a time such as 90s, 10m, 1h or 7d", QuoteShort(s))
	}
	return 24*hours + d, nil
}
