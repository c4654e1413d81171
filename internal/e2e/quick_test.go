//go:build !soak

package e2e_test

// The sizes of the tests that the soak tag makes long.
const (
	runStepsSkipped = 5
	rounds          = 1
	soakWorkers     = 4
	soakReports     = 100
)
