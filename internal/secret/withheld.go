package secret

import (
	"os"
	"sync"
)

// withheld has the value of each variable that Withhold took, by its name.
var withheld sync.Map

// Withhold moves a variable from this process's environment into its memory, so that no program which it starts inherits it.
func Withhold(name string) {
	if value, isSet := os.LookupEnv(name); isSet {
		withheld.Store(name, value)
		_ = os.Unsetenv(name) // cannot fail on Unix
	}
}

// Withheld returns the value that Withhold took from a variable, or "".
func Withheld(name string) string {
	stored, _ := withheld.Load(name)
	value, _ := stored.(string)
	return value
}

// WithheldEnv returns what Withhold took, as NAME=VALUE entries.
func WithheldEnv() (env []string) {
	for name, value := range withheld.Range {
		env = append(env, name.(string)+"="+value.(string))
	}
	return env
}

// InProcess returns the secrets in this process's environment, and each withheld value, whatever its name is.
func InProcess() Set {
	s := InEnvironment(os.Environ())
	for name, value := range withheld.Range {
		s.addNamed("token", "$"+name.(string), value.(string))
	}
	return s
}
