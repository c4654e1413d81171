package text

import "strconv"

// Count writes a number with its noun, as in "1 file" and "3 files". The noun's plural must be made by adding "s".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
