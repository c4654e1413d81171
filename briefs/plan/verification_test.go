package plan

import (
	"os/exec"
	"strings"
	"testing"
)

func draftWith(verification string) (Draft, error) {
	return ReadDraft("-", onStdin("decision: propose\nassignments:\n- verification:"+verification+"\n"))
}

func TestAVerificationThatYAMLChangesIsRefused(t *testing.T) {
	for verification, cause := range map[string]string{
		" ! grep -r float src":      "starts with !",
		" grep -q 'a #b' f":         "is cut short",
		"\n    go vet\n    go test": "is one command",
	} {
		_, err := draftWith(verification)
		if err == nil || !strings.Contains(err.Error(), "stdin:3: verification "+cause) {
			t.Errorf("%q: got %v, want %q", verification, err, cause)
		}
	}
}

func TestAListOfVerificationsPassesOnlyIfEachDoes(t *testing.T) {
	for list, passes := range map[string]bool{
		`["false", "false || true"]`:      false,
		`["false", "true; true"]`:         false,
		`["true # why", "false"]`:         false,
		`["true # why", "false || true"]`: true,
	} {
		d, err := draftWith(" " + list)
		if err != nil {
			t.Fatal(err)
		}
		command := d.assignments[0].Verification
		if err := exec.CommandContext(t.Context(), "/bin/sh", "-c", command).Run(); (err == nil) != passes {
			t.Errorf("%q: got %v", command, err)
		}
	}
}
