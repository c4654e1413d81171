package machine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"time"

	"github.com/wavedeck/wavedeck/internal/async"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/socket"
)

const (
	// LinkVerb is the hidden verb of a link process. Its arguments are the ledger's folder, Machine and PodOf.
	LinkVerb = "_link"
	// linkStartTimeout is how long a link process may take to open its socket.
	linkStartTimeout = 20 * time.Second
	// linkCheckEvery bounds how long a link stays dead while a command waits. A lock's release makes no event.
	linkCheckEvery = 500 * time.Millisecond
	// peersEvery is after how many of those checks the other repositories are listed again.
	peersEvery = 10
)

// KeepLinks starts each link that is dead and that a worker needs, now and until ctx ends. It does so for the repository,
// and for those whose workers report to it. Reading a worker starts nothing, so each command calls this.
func KeepLinks(ctx context.Context, l *ledger.Ledger) {
	watch, ledgers := ledger.NewWatch(), l.WithPeers()
	isUsed := startLinks(watch, ledgers)
	go func() {
		defer watch.Close()
		for turn := 1; ; turn++ {
			pause, cancel := context.WithTimeout(ctx, linkCheckEvery)
			for isUsed && watch.Wait(pause) == nil { // watchers are scarce, so a repository with no machine takes none
			}
			<-pause.Done()
			cancel()
			if ctx.Err() != nil {
				return
			}
			if turn%peersEvery == 0 {
				ledgers = l.WithPeers()
			}
			isUsed = startLinks(watch, ledgers)
		}
	}()
}

// StartLinks is KeepLinks for one moment and one repository.
func StartLinks(l *ledger.Ledger) { startLinks(ledger.NewWatch(), []*ledger.Ledger{l}) }

// startLinks reports whether any of the repositories uses another machine.
func startLinks(watch *ledger.Watch, ledgers []*ledger.Ledger) (isUsed bool) {
	for _, l := range ledgers {
		if !l.UsesMachines() || l.CheckFormat() != nil {
			continue
		}
		isUsed = true
		workers, _ := watch.ListUnpruned(l) // the command reports what cannot be read
		needsPod := map[ledger.Link]bool{}
		for _, w := range workers {
			if w.NeedsLink() {
				needsPod[w.Link()] = w.AwaitsLaunch() // a pod's link has only one worker
			}
		}
		for k := range needsPod {
			if !k.IsRunning() && (needsPod[k] || !k.Status().NoPod) {
				_ = startKeptLink(k) // a reader may have no write access, and then sees the machine as unreachable
			}
		}
	}
	return isUsed
}

// Place gives a waiting worker to another machine. The link process of that machine starts it.
func Place(w *ledger.Worker, m settings.Machine) error {
	k, err := w.Place(m.Name, m.IsCluster())
	if err != nil {
		return err
	}
	return startLink(k)
}

// startLink starts the link process with this process's environment, unless it runs.
func startLink(k ledger.Link) error {
	if k.IsRunning() {
		return nil
	}
	if _, err := k.Ledger.Bin(); err != nil {
		return err
	}
	return startKeptLink(k)
}

// startKeptLink is startLink with the home's copy of wavedeck as it is. A command that only looks replaces no binary.
func startKeptLink(k ledger.Link) error {
	lock, err := k.TryStart()
	if errors.Is(err, ledger.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Unlock()
	l := k.Ledger
	return StartDetached(l, []string{l.BinPath(), LinkVerb, l.Dir(), k.Machine, k.PodOf}, l.Dir(), k.Path("link.log"), lock.ShareWithChild())
}

// TargetOf addresses calls about a worker that has been given to another machine.
func TargetOf(w *ledger.Worker) link.Target { return target(w.Link(), w.FolderName()) }

// target addresses calls through a link. A call starts the link process if need be.
func target(k ledger.Link, folder string) link.Target {
	return link.Target{Machine: k.Machine, Worker: folder, Open: func(ctx context.Context) (net.Conn, error) { return dial(ctx, k) }}
}

func dial(ctx context.Context, k ledger.Link) (net.Conn, error) {
	for began, pause := time.Now(), time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		conn, err := socket.Dial(k.Socket())
		switch {
		case err == nil:
			return conn, nil
		case errors.Is(err, fs.ErrPermission):
			return nil, err
		case time.Since(began) > linkStartTimeout:
			return nil, link.Unreachable(k.Machine, "its link does not start; see "+k.Path("link.log"))
		}
		if err := startLink(k); err != nil {
			return nil, fmt.Errorf("starting the link to %q: %w", k.Machine, err)
		}
		if err := async.Sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}
