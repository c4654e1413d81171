package agents

import (
	"context"
	"os/exec"
	"regexp"
	"time"

	"golang.org/x/mod/semver"
)

// NewerVersion asks the program for its version, and returns that if it is newer than the one that was tested.
// It does not run a program that the settings name.
func (p *Profile) NewerVersion(ctx context.Context) string {
	if p.Tested == "" || p.program != p.Name {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, p.program, "--version")
	cmd.Dir, cmd.WaitDelay = "/", time.Second // some load the plugins of the folder that they start in
	out, _ := cmd.Output()                    // a program that fails names no version
	version := string(regexp.MustCompile(`\d+\.\d+\.\d+`).Find(out))
	if semver.Compare("v"+version, "v"+p.Tested) <= 0 {
		return ""
	}
	return version
}
