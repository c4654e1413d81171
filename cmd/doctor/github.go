package doctor

import (
	"context"
	"errors"

	"github.com/wavedeck/wavedeck/gate/forge/github"
)

// checkGh asks no server, so that doctor never waits on a network. Only issues and pull requests need gh.
func (f *findings) checkGh(ctx context.Context) {
	version, err := github.Version(ctx)
	switch {
	case errors.Is(err, github.ErrMissing):
		f.ok("gh", "not installed; only issues and pull requests need it")
	case err != nil:
		f.addError("gh", warning, err, `make "gh --version" work`)
	default:
		f.ok("gh", "version "+version+`; "gh auth status" checks its login`)
	}
}
