package proc

import (
	"slices"
	"strings"
)

// EnvValues returns the values that a variable has in p and in its descendants, each value once.
// It returns nothing if p has ended.
func (p Process) EnvValues(name string) []string {
	if p.PID == 0 || !p.Alive() {
		return nil
	}
	members, err := Tree{Root: p}.Find()
	if err != nil {
		return nil
	}
	var values []string
	for _, member := range members {
		for _, pair := range environ(member.PID) {
			value, ok := strings.CutPrefix(pair, name+"=")
			if ok && value != "" && !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
	}
	return values
}
