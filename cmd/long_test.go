//go:build soak

package cmd_test

const (
	rounds      = 10
	soakWorkers = 50
	soakReports = 10_000
)
