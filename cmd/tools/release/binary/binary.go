// Package binary builds wavedeck as it is released, so that the benchmark measures what people install.
package binary

import (
	"context"
	"fmt"
	"os"
	"os/exec"
)

// Module is wavedeck's module path.
const Module = "github.com/wavedeck/wavedeck"

// Build writes the binary for one platform to path. It must be called from inside the checkout.
func Build(ctx context.Context, path, goos, goarch, version string) error {
	ldflags := "-s -w -X " + Module + "/cmd/cli.version=" + version
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags", ldflags,
		"-o", path, Module+"/cmd/wavedeck")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building for %s/%s: %w\n%s", goos, goarch, err, out)
	}
	return nil
}
