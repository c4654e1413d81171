//go:build soak

package e2e_test

const (
	runStepsSkipped = 0
	rounds          = 10
	soakWorkers     = 50
	soakReports     = 10_000
)
