package doctor

import (
	"context"

	"github.com/wavedeck/wavedeck/gate/forge/connect"
)

// checkGh asks no server, so that doctor never waits on a network. Only issues and pull requests need the tool.
func (f *findings) checkGh(ctx context.Context) {
	if name, status, err := connect.Tool(ctx); err != nil {
		f.addError(name, warning, err, `make "`+name+` --version" work`)
	} else {
		f.ok(name, status)
	}
}
