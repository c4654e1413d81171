//go:build machines

package e2e_test

import (
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/panes/clitest"
)

const hasRig = true

// inRig runs the test again in a rig of its own, with these variables, and calls the body there. See internal/testkit/remoterig.
func inRig(t *testing.T, kind string, body func(), env ...string) {
	if rig := os.Getenv("RIG"); rig != "" {
		t.Setenv("KUBECONFIG", rig+"/client/.kube/config")
		body()
		return
	}
	t.Parallel()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	rig := exec.Command("../../internal/testkit/remoterig/rig", slices.Concat([]string{kind, "env", clitest.BuiltVariable + "=" + clitest.Bin}, env,
		[]string{self, "-test.v", "-test.timeout=90m", "-test.run=^" + t.Name() + "$"})...)
	var out strings.Builder
	rig.Stdout = io.MultiWriter(&out, t.Output())
	rig.Stderr = rig.Stdout
	if err := rig.Run(); err != nil || !strings.Contains(out.String(), "--- PASS: "+t.Name()+" ") {
		t.Fatalf("it did not pass in the rig (%v)", err)
	}
}
