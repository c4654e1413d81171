//go:build machines

package e2e_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/panes/clitest"
)

const hasRig = true

// inRig runs the test again in a rig of its own, and calls the body there. See internal/testkit/remoterig.
func inRig(t *testing.T, kind string, body func()) {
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
	out, err := exec.Command("../../internal/testkit/remoterig/rig", kind, "env", clitest.BuiltVariable+"="+clitest.Bin,
		self, "-test.v", "-test.timeout=50m", "-test.run=^"+t.Name()+"$").CombinedOutput()
	t.Logf("%s", out)
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()+" ") {
		t.Fatalf("it did not pass in the rig (%v)", err)
	}
}
