package gitlab

import (
	"slices"
	"testing"
)

func TestATokenForOneHostGoesToNoOther(t *testing.T) {
	for users, isKept := range map[string]bool{"": true, "lab.test:8443": true, "https://Lab.test:8443/": true, "lab.test": false, "gitlab.com": false} {
		t.Setenv("GITLAB_HOST", users)
		t.Setenv("GITLAB_URI", "")
		t.Setenv("GL_HOST", "")
		if env := environment("lab.test:8443"); slices.Contains(env, "GITLAB_TOKEN=") == isKept {
			t.Errorf("with GITLAB_HOST=%s, got %q", users, env)
		}
	}
}

func TestALogWithTimestamps(t *testing.T) {
	const at = "2026-01-02T03:04:05.678901Z "
	log := at + "00O Running\n" + at + "00O section_start:1:step_script\r\n" + at + "00O+\x1b[0KExecuting\n" + at + "01E bo\n" + at + "01E+om\n" +
		at + "00O section_end:2:step_script\r\n" + at + "00O+\x1b[0KCleaning up\n" + at + "00O ERROR: Job failed: exit code 2\n"
	if got := scriptOf(log); got != "Executing\nboom\nERROR: Job failed: exit code 2" {
		t.Errorf("got %q", got)
	}
}
