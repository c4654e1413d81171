package briefs

import (
	"fmt"
	"testing"
)

func TestASwitchMayCarryAReason(t *testing.T) {
	for value, want := range map[string]string{
		"yes":                          `true "" false`,
		"no, it changes only the docs": `false "it changes only the docs" false`,
		"true (a regression)":          `true "a regression" false`,
		"the schema changes here":      `true "the schema changes here" false`,
		"not for generated code":       `false "not for generated code" false`,
		"ture":                         `false "" true`,
	} {
		on, reason, err := parseReasoned(value)
		if got := fmt.Sprintf("%t %q %t", on, reason, err != nil); got != want {
			t.Errorf("%q gives %s, want %s", value, got, want)
		}
	}
}
