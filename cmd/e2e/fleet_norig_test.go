//go:build !machines

package e2e_test

import "testing"

const hasRig = false

func inRig(t *testing.T, _ string, _ func()) { t.Skip("this runs with -tags machines") }
