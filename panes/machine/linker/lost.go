package linker

import (
	"context"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/machine/kube"
)

// EndLostWorkers ends what a lost ledger has left running on other machines. The files stay, since they may hold the only
// copy of some work.
func EndLostWorkers(ctx context.Context, l *ledger.Ledger) error {
	return l.EndLostWorkers(func(id, name string) error {
		s, err := settings.Load("")
		if _, isDefined := s.Machines[name]; err != nil || !isDefined {
			return err
		}
		m, err := s.Machine(name)
		if err != nil {
			return err
		}
		if m.IsCluster() {
			return kube.DeletePodsOf(ctx, m, id)
		}
		conn, err := connect(ctx, m, sshTransports(ctx, m.SSH))
		if err != nil {
			return err
		}
		defer conn.Close()
		go conn.closeWhenSilent(ctx)
		_, err = machine.EndLostCall.Call(ctx, conn.target(""), id)
		return err
	})
}
