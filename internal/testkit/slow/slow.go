// Package slow keeps "go test ./..." short. The build tag slow, which .ci/run sets, adds the tests that it leaves out.
package slow

import "testing"

// Test marks a test that takes long, or starts gh, a sandbox or another machine.
func Test(t testing.TB) {
	t.Helper()
	if !wanted {
		t.Skip("this runs with -tags slow")
	}
}
