package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// checkSandbox makes a real sandbox. Its failure is a problem only if the settings ask for one.
func (f *findings) checkSandbox(ctx context.Context, s settings.Settings, repo *worktree.Repo) {
	switch err := sandbox.Try(ctx); {
	case err != nil && briefs.Defaults(s).Sandbox:
		f.addError("sandbox", problem, err, "")
	case err != nil:
		f.ok("sandbox", err.Error()+"; only sandbox: true needs it; "+strings.Join(apperr.Hints(err), "; "))
	case !sandbox.ClosesAbstractSockets() && slices.Contains(s.Sandbox.User.Network, sandbox.Everywhere):
		f.add("sandbox", warning, "it works, but this kernel leaves abstract unix sockets open to it, such as X11's",
			`list hosts in place of network = "*", or use Linux 6.12 or newer with Landlock`)
	default:
		f.ok("sandbox", "it works")
		f.checkLayers(ctx)
		f.checkServers(s, repo)
	}
	checkPaths := func(key string, paths []string) {
		for _, path := range paths {
			if _, err := os.Lstat(path); err != nil {
				f.add("sandbox", warning, key+" names "+path+", which does not exist", "correct it, if it is misspelt")
			}
		}
	}
	checkPaths("read", s.Sandbox.Read)
	checkPaths("hide", s.Sandbox.Limits(worker.SandboxLimits{}).Hide)
	for _, ignored := range s.Sandbox.Ignored {
		f.add("sandbox", warning, briefs.Position(ignored.Position).String()+" is ignored", ignored.Reason)
	}
}

func (f *findings) checkLayers(ctx context.Context) {
	// Layers are kept in the state folder, whose file system may not take them.
	dir := ledger.DefaultHome()
	if _, err := os.Stat(dir); err != nil {
		dir = os.TempDir()
	}
	if err := sandbox.TryLayers(ctx, dir, "/usr/bin"); err != nil {
		f.ok("sandbox", "its caches start empty, since overlays do not work here; they need bubblewrap 0.11: "+text.Escape(err.Error()))
	}
}

func (f *findings) checkServers(s settings.Settings, repo *worktree.Repo) {
	checkout := ""
	if repo != nil {
		checkout = repo.Main
	}
	for _, agent := range agents.Names(nil) {
		stopped, err := workspace.StoppedServers(s.Sandbox, agent, checkout)
		if err != nil {
			f.addError("sandbox", warning, err, "")
		}
		for _, server := range stopped {
			f.ok("sandbox", fmt.Sprintf("it turns off the MCP server %q of %s: %s", server.Name, agent, text.Escape(server.Reason)))
		}
	}
}
