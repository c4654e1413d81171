package clitest

import "path/filepath"

// Install builds a program of this module into the folder that is the tests' PATH.
func Install(pkg string) error {
	return runAsUser(".", "go", "build", "-buildvcs=false", "-o", filepath.Dir(Bin), pkg)
}
