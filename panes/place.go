package panes

import (
	"context"
	"os"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// ErrNoSlot means that a worker stays waiting, because no machine that it may run on has room.
var ErrNoSlot = apperr.New(apperr.Retry, "waits for a free slot")

// Candidates lists the machines that a worker with these keys may run on. For "any", those are the ones that the settings
// name, or else the local one.
func Candidates(s settings.Settings, keys worker.FixedKeys) ([]settings.Machine, error) {
	names := []string{keys.Machine}
	if keys.Machine == worker.AnyMachine {
		names = s.MachineNames()
	}
	if keys.Machine == "" || len(names) == 0 {
		names = []string{worker.LocalMachine}
	}
	var machines []settings.Machine
	for _, name := range names {
		m, err := s.Machine(name)
		if err != nil {
			return nil, err
		}
		machines = append(machines, m)
	}
	return machines, nil
}

// place gives a waiting worker a slot, and returns the worker as it then is.
func (l Lifecycle) place(ctx context.Context, w *ledger.Worker, fork string) (*ledger.Worker, error) {
	s, err := settings.InForce(l.Ledger)
	if err != nil {
		return w, err
	}
	_, statErr := os.Stat(w.Worktree())
	isUnlimited := w.OtherMachine() == "" && s.Machines[worker.LocalMachine].Slots == 0
	if hasBegunHere := statErr == nil && w.Fork != ""; hasBegunHere || isUnlimited {
		return w, nil
	}
	err = l.Ledger.WithRepoLock(ctx, func() error {
		m, err := l.chooseMachine(s, w)
		if err == nil {
			w, err = l.recordBranch(ctx, w, fork) // from here on it fills a slot
		}
		if isPod := w.Spec.TakesPodAsSandbox(m.IsCluster()); err == nil && isPod != w.Spec.PodIsSandbox {
			w, err = w.Update(ctx, func(e ledger.Edit) error {
				e.Spec.PodIsSandbox = isPod
				return nil
			})
		}
		if err != nil || m.Name == worker.LocalMachine {
			return err
		}
		// The local branch keeps the name for the worker, and follows its commits.
		if err := l.Repo.CreateBranch(ctx, w.Branch, w.FirstCommit()); err != nil {
			return err
		}
		return machine.Place(w, m)
	})
	return w.Load(), err
}

// chooseMachine returns the candidate with the fewest workers, among those with a free slot. A worker fills a slot while
// it is open and runs. A paired review needs none, or the workers that wait for theirs could fill them all.
func (l Lifecycle) chooseMachine(s settings.Settings, w *ledger.Worker) (chosen settings.Machine, err error) {
	candidates, err := Candidates(s, w.Spec.FixedKeys)
	if err != nil {
		return chosen, err
	}
	open, err := l.Ledger.ListOpen()
	if err != nil {
		return chosen, err
	}
	load, isAway := map[string]int{}, map[string]bool{}
	for _, other := range open {
		name := other.PlacedOn()
		if other.Live && other.Fork != "" && other.Spec.Subject == 0 && other.Number != w.Number {
			load[name]++
		}
		isAway[name] = isAway[name] || other.Unreachable
	}
	for _, m := range candidates {
		isFull := m.Slots > 0 && load[m.Name] >= m.Slots && w.Spec.Subject == 0
		isAvoided := len(candidates) > 1 && (isAway[m.Name] || ledger.Link{Ledger: l.Ledger, Machine: m.Name}.IsFailing())
		if !isFull && !isAvoided && (chosen.Name == "" || load[m.Name] < load[chosen.Name]) {
			chosen = m
		}
	}
	if chosen.Name == "" {
		return chosen, apperr.Errorf("worker %q %w (machine: %s)", w.Name, ErrNoSlot, w.MachineName()).
			WithHint(`"wavedeck dispatch --ready" starts it when there is one; "wavedeck run" does so by itself`)
	}
	return chosen, nil
}
