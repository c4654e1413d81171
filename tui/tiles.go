package tui

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/host"
	"github.com/wavedeck/wavedeck/panes/pane"
)

// view is what a tile asks of a pane. A change in it means a new connection.
type view struct{ w, h int }

func viewOf(s slot) view { return view{s.pane().w, s.pane().h} }

// shot is the newest picture of a pane, or why there is none.
type shot struct {
	pane.Picture
	view view
	err  error
}

// feed fetches one tile's pictures.
type feed struct {
	view   view
	live   bool
	cancel context.CancelFunc
	next   chan struct{} // leave to fetch another
	keys   chan struct{} // typed has more
	typed  []byte
}

// tiles keeps a feed for each tile on the screen and none for any other pane.
// Feeds fetch in step, so that one frame carries every tile's change.
type tiles struct {
	background
	arrived chan struct{}
	hurry   chan struct{}

	mu      sync.Mutex
	feeds   map[int]*feed
	fresh   map[int]shot
	covered bool
	typedAt time.Time
}

func newTiles(bg background) *tiles {
	return &tiles{
		background: bg, feeds: map[int]*feed{}, fresh: map[int]shot{},
		arrived: make(chan struct{}, 1), hurry: make(chan struct{}, 1),
	}
}

// show says which tiles there are. Covered ones keep their connections, and so
// their panes' sizes, but fetch nothing.
func (t *tiles) show(slots []slot, covered bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.covered && !covered {
		nudge(t.arrived)
	}
	t.covered = covered
	wanted := make(map[int]bool, len(slots))
	for _, s := range slots {
		v := viewOf(s)
		if s.state == ledger.Waiting || v.h < 1 {
			continue
		}
		wanted[s.Number] = true
		if old := t.feeds[s.Number]; old != nil && old.view == v && old.live == s.Live {
			continue
		} else if old != nil {
			old.cancel()
		}
		ctx, cancel := context.WithCancel(t.ctx)
		f := &feed{view: v, live: s.Live, cancel: cancel, next: make(chan struct{}, 1), keys: make(chan struct{}, 1)}
		t.feeds[s.Number] = f
		nudge(t.hurry)
		t.spawn(func() { t.follow(ctx, s.Worker, f) })
	}
	for number, f := range t.feeds {
		if !wanted[number] {
			f.cancel()
			delete(t.feeds, number)
		}
	}
}

func (t *tiles) input(number int, b []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if f := t.feeds[number]; f != nil && len(b) > 0 {
		f.typed, t.typedAt = append(f.typed, b...), time.Now()
		nudge(f.keys)
		nudge(t.hurry)
	}
}

func (t *tiles) follow(ctx context.Context, w *ledger.Worker, f *feed) {
	addr := host.Address(w.WorkerDir)
	post := func(p pane.Picture, err error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		if ctx.Err() == nil {
			t.fresh[w.Number] = shot{p, f.view, err}
			nudge(t.arrived)
		}
	}
	if !f.live {
		if s, err := addr.Screen(false); err == nil {
			post(pane.Picture{Frame: s.Frame(f.view.w, f.view.h)}, nil)
		} else if !errors.Is(err, fs.ErrNotExist) {
			post(pane.Picture{}, err)
		}
		return
	}
	// A worker is live a moment before its socket is, and may be resumed
	// without ever being seen dead.
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		if err := t.stream(ctx, addr, f, post); !errors.Is(err, pane.ErrEnded) {
			post(pane.Picture{}, err)
			return
		}
		if !sleep(ctx, pause, nil) {
			return
		}
	}
}

func (t *tiles) stream(ctx context.Context, addr pane.Address, f *feed, post func(pane.Picture, error)) error {
	tile, err := addr.Watch(f.view.w, f.view.h)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	t.spawn(func() {
		defer tile.Close()
		for await(ctx, f.keys) {
			t.mu.Lock()
			typed := f.typed
			f.typed = nil
			t.mu.Unlock()
			_ = tile.Input(typed) // Next fails too.
		}
	})
	for {
		picture, err := tile.Next()
		if err != nil {
			return err
		}
		if post(picture, nil); !await(ctx, f.next) {
			return pane.ErrEnded
		}
	}
}

// pace hands the model each batch of pictures, and then holds the feeds back
// for a frame's time. With no pane changing it never wakes.
func (t *tiles) pace(take func(map[int]shot)) {
	var rate frameRate
	for await(t.ctx, t.arrived) {
		t.mu.Lock()
		alone, typing := len(t.feeds) == 1, time.Since(t.typedAt) < time.Second
		t.mu.Unlock()
		if !alone && !typing {
			time.Sleep(2 * time.Millisecond) // for the other feeds' answers
		}

		t.mu.Lock()
		batch, covered := t.fresh, t.covered
		t.fresh = map[int]shot{}
		t.mu.Unlock()
		if len(batch) > 0 {
			take(batch)
			sleep(t.ctx, rate.pause(typing), t.hurry)
		}
		if !covered {
			t.mu.Lock()
			for _, f := range t.feeds {
				nudge(f.next)
			}
			t.mu.Unlock()
		}
	}
}

func (m *model) takeShots(batch map[int]shot) {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer m.paint()
	maps.DeleteFunc(m.shots, func(number int, _ shot) bool {
		_, shown := m.layout.slotOf(number)
		return !shown
	})
	for number, s := range batch {
		if m.shots[number] = s; m.theme.light {
			legible(s.Lines)
		}
	}
}
