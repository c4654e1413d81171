package server

import (
	"context"
	"encoding/json"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/host"
	"github.com/wavedeck/wavedeck/panes/machine"
)

func (s *server) copyWorker(ctx context.Context, c call, request machine.CopyRequest) (ledger.Copy, error) {
	if request.Edit != nil {
		wake := func() { _ = host.Address(c.dir).Poke() } // the worker may have no host
		if err := c.dir.TakeEdit(ctx, *request.Edit, wake); err != nil {
			return ledger.Copy{}, err
		}
	}
	return s.copyOf(c.dir, request.Known), nil
}

func (s *server) copyOf(dir ledger.WorkerDir, known worker.Known) ledger.Copy {
	s.copying.Lock()
	s.copies++
	w := dir.Load()
	copied := w.Copy(known)
	copied.Sequence = s.copies
	s.copying.Unlock()
	// Reading a long transcript would delay the report that an agent makes during its turn.
	if copied.Record != nil && w.Launch != nil && (!w.Live || w.Launch.Activity != worker.Busy) {
		copied.Usage, _ = json.Marshal(panes.Usage(w))
		copied.TotalUsage, _ = json.Marshal(host.TotalUsage(w))
	}
	return copied
}

// watch sends a copy of each worker that changes, until the caller leaves.
func (s *server) watch(ctx context.Context, c call, known map[string]worker.Known) (none link.Nothing, err error) {
	ctx = c.UntilCallerLeaves(ctx)
	watch, out := ledger.NewWatch(), json.NewEncoder(c)
	defer watch.Close()
	seen := map[string]*ledger.Worker{}
	for err == nil {
		workers, listErr := watch.List(c.Ledger)
		if listErr != nil {
			return none, listErr
		}
		for _, w := range workers {
			name := w.FolderName()
			if seen[name] == w {
				continue
			}
			seen[name] = w
			copied := s.copyOf(w.WorkerDir, known[name])
			if copied.Missing || copied.Known == known[name] {
				continue
			}
			known[name] = copied.Known
			if err := out.Encode(copied); err != nil {
				return none, err
			}
		}
		err = watch.Wait(ctx)
	}
	return none, err
}
