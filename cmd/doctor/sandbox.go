package doctor

import (
	"context"
	"os"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// checkSandbox makes a real sandbox. Its failure is a problem only if the settings ask for one.
func (f *findings) checkSandbox(ctx context.Context, s settings.Settings) {
	switch err := sandbox.Try(ctx); {
	case err != nil && briefs.Defaults(s).Sandbox:
		f.addError("sandbox", problem, err, "")
	case err != nil:
		f.ok("sandbox", err.Error()+"; only sandbox: true needs it; "+strings.Join(apperr.Hints(err), "; "))
	case !sandbox.ClosesAbstractSockets() && s.Sandbox.User.Network == nil:
		f.add("sandbox", warning, "it works, but this kernel leaves abstract unix sockets open to it, such as X11's",
			"set network under [sandbox], or use Linux 6.12 or newer with Landlock")
	default:
		f.ok("sandbox", "it works")
	}
	for _, path := range s.Sandbox.Limits(worker.SandboxLimits{}).Hide {
		if _, err := os.Lstat(path); err != nil {
			f.add("sandbox", warning, "hide names "+path+", which does not exist", "correct it, if it is misspelt")
		}
	}
	for _, ignored := range s.Sandbox.Ignored {
		f.add("sandbox", warning, briefs.Position(ignored.Position).String()+" is ignored", ignored.Reason)
	}
}
