package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/machine/kube"
	"github.com/wavedeck/wavedeck/panes/machine/linker"
)

// checkMachines looks at all the machines of the settings at once, so that one which does not answer delays no other.
func (f *findings) checkMachines(ctx context.Context, s settings.Settings, home string) {
	names := slices.DeleteFunc(s.MachineNames(), func(name string) bool { return name == worker.LocalMachine })
	each := make([]findings, len(names))
	var looks sync.WaitGroup
	for i, name := range names {
		looks.Go(func() { each[i].checkMachine(ctx, s, s.Machines[name], home) })
	}
	looks.Wait()
	*f = append(*f, slices.Concat(each...)...)
}

func (f *findings) checkMachine(ctx context.Context, s settings.Settings, m settings.Machine, home string) {
	name := "machine " + m.Name
	if m.IsCluster() && !f.checkCluster(ctx, name, m, home) {
		return
	}
	wantsSandbox := briefs.Defaults(s).Sandbox && !m.IsCluster()
	found, err := linker.Examine(ctx, m, home, machine.Probe{Agents: s.Agents, Sandbox: wantsSandbox})
	if err != nil {
		f.addError(name, problem, err, "")
		return
	}
	detail := fmt.Sprintf("git %s; agents: %s; %.1f GB free", found.Git, cmp.Or(strings.Join(found.Agents, ", "), "none"), float64(found.FreeBytes)/1e9)
	switch {
	case found.NoSandbox != nil:
		f.addError(name, problem, found.NoSandbox.Err(), "")
	case found.FreeBytes < lowDisk:
		f.add(name, warning, detail, "free some space there")
	case len(found.Agents) == 0:
		f.add(name, warning, detail, "install an agent there, and log in to it")
	default:
		f.ok(name, detail)
	}
}

// checkCluster names the pods and claims that no worker needs. It reports whether the cluster answered.
func (f *findings) checkCluster(ctx context.Context, name string, m settings.Machine, home string) bool {
	objects, err := kube.Objects(ctx, m, home)
	if err != nil {
		f.addError(name, problem, err, "")
		return false
	}
	owners := map[string]*ledger.Worker{}
	ledgers, _ := ledger.All(home) // checkLeftovers reports the errors
	for _, l := range ledgers {
		workers, _ := l.List()
		for _, w := range workers {
			if w.HasPod() {
				owners[kube.PodOf(m, home, l.StoredIDOnMachines(), w.FolderName()).Name] = w
			}
		}
	}
	for _, o := range objects {
		w := owners[o.Name]
		isIdlePod := w != nil && o.Kind == "pod" && !w.NeedsLink() && !w.Link().IsRunning()
		if w == nil || w.Pruned() || isIdlePod {
			f.addLeftover(fmt.Sprintf("no worker needs the %s %s in %s", o.Kind, o.Name, name), shellquote.Join(kube.DeleteCommand(m, o)...))
		}
	}
	return true
}
