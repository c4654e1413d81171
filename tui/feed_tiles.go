package tui

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/host"
	"github.com/wavedeck/wavedeck/panes/pane"
)

// The least time from the start of one frame to the start of the next. A host that has news whenever it is asked wakes
// only once for each frame, so watchingInterval is a little longer than the 30 Hz at which many programs draw.
const (
	typingInterval   = 8 * time.Millisecond
	watchingInterval = 34300 * time.Microsecond
)

// A paneFrame is the newest picture of a pane, or the reason why there is none.
type paneFrame struct {
	pane.Picture
	size size // that was asked for
	err  error
}

// A tileFeed fetches one tile's frames, and forwards what is typed into the tile.
type tileFeed struct {
	id       worker.WorkerID
	size     size
	live     bool
	cancel   context.CancelFunc
	mayFetch chan struct{} // allows it to fetch one more frame
	hasInput chan struct{}
	input    []byte // guarded by tileFeeds.mu
}

// tileFeeds has a feed for each tile on the screen, and none for any other pane. One repaint shows the changes in
// every tile.
type tileFeeds struct {
	background
	arrived   chan struct{} // fetched has a frame
	skipPause chan struct{} // a new tile or a key should not wait for the next frame

	mu      sync.Mutex
	feeds   map[worker.WorkerID]*tileFeed
	fetched map[worker.WorkerID]paneFrame // not yet given to the model
	covered bool
	typedAt time.Time

	// The model's lock guards these. See attend.
	attended      worker.WorkerID // zero for none
	stopAttending context.CancelFunc
}

func newTileFeeds(bg background) *tileFeeds {
	return &tileFeeds{
		background:    bg,
		stopAttending: func() {},
		arrived:       make(chan struct{}, 1),
		skipPause:     make(chan struct{}, 1),
		feeds:         map[worker.WorkerID]*tileFeed{},
		fetched:       map[worker.WorkerID]paneFrame{},
	}
}

// show starts and stops feeds to match the tiles. While the tiles are covered, the feeds fetch nothing. They stay
// connected, so that their panes keep their sizes.
func (t *tileFeeds) show(tiles []tile, covered bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.covered && !covered {
		wake(t.arrived)
	}
	t.covered = covered

	wanted := make(map[worker.WorkerID]bool, len(tiles))
	for _, tile := range tiles {
		if tile.state != worker.Waiting && tile.paneSize().h > 0 {
			wanted[tile.ID()] = true
			t.startFeedLocked(tile)
		}
	}
	for id, feed := range t.feeds {
		if !wanted[id] {
			feed.cancel()
			delete(t.feeds, id)
		}
	}
}

// startFeedLocked keeps the tile's feed if it has one that still fits.
func (t *tileFeeds) startFeedLocked(tile tile) {
	if old := t.feeds[tile.ID()]; old != nil {
		if old.size == tile.paneSize() && old.live == tile.Live {
			return
		}
		old.cancel()
	}
	ctx, cancel := context.WithCancel(t.ctx)
	feed := &tileFeed{
		id:       tile.ID(),
		size:     tile.paneSize(),
		live:     tile.Live,
		cancel:   cancel,
		mayFetch: make(chan struct{}, 1),
		hasInput: make(chan struct{}, 1),
	}
	t.feeds[tile.ID()] = feed
	wake(t.skipPause)
	t.spawn(func() {
		addr := host.Address(tile.WorkerDir)
		if feed.live {
			t.followLivePane(ctx, addr, feed)
		} else {
			t.readEndedPane(ctx, addr, feed)
		}
	})
}

// sendInput passes typed bytes to a worker's pane.
func (t *tileFeeds) sendInput(id worker.WorkerID, input []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	feed := t.feeds[id]
	if feed == nil || len(input) == 0 {
		return
	}
	feed.input = append(feed.input, input...)
	t.typedAt = time.Now()
	wake(feed.hasInput)
	wake(t.skipPause)
}

// store keeps a frame for the next repaint, unless its feed has been cancelled.
func (t *tileFeeds) store(ctx context.Context, feed *tileFeed, picture pane.Picture, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if ctx.Err() == nil {
		picture.Clipboard = cmp.Or(picture.Clipboard, t.fetched[feed.id].Clipboard)
		t.fetched[feed.id] = paneFrame{picture, feed.size, err}
		wake(t.arrived)
	}
}

func (t *tileFeeds) readEndedPane(ctx context.Context, addr pane.Address, feed *tileFeed) {
	screen, err := addr.Screen(false)
	if err == nil {
		if cols, rows := screen.Size(); cols > feed.size.w {
			screen.Resize(feed.size.w, rows) // This wraps its long lines.
		}
		t.store(ctx, feed, pane.Picture{Frame: screen.Frame(feed.size.w, feed.size.h)}, nil)
	} else if !errors.Is(err, fs.ErrNotExist) {
		t.store(ctx, feed, pane.Picture{}, err)
	}
}

// followLivePane connects again whenever the pane seems to have ended. A worker is live a moment before its socket
// exists, and it may be resumed without the dashboard seeing it end.
func (t *tileFeeds) followLivePane(ctx context.Context, addr pane.Address, feed *tileFeed) {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := t.streamFrames(ctx, addr, feed)
		if !errors.Is(err, pane.ErrEnded) {
			t.store(ctx, feed, pane.Picture{}, err)
			return
		}
		if !sleep(ctx, pause, nil) {
			return
		}
	}
}

// streamFrames serves one connection to a pane. It always returns an error.
func (t *tileFeeds) streamFrames(ctx context.Context, addr pane.Address, feed *tileFeed) error {
	conn, err := addr.Watch(feed.size.w, feed.size.h)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	t.spawn(func() {
		defer conn.Close() // This also interrupts Next.
		for waitFor(ctx, feed.hasInput) {
			t.mu.Lock()
			input := feed.input
			feed.input = nil
			t.mu.Unlock()
			_ = conn.Input(input) // If this fails, so does Next.
		}
	})
	for {
		picture, err := conn.Next()
		if err != nil {
			return err
		}
		t.store(ctx, feed, picture, nil)
		if !waitFor(ctx, feed.mayFetch) {
			return ctx.Err()
		}
	}
}

// deliver passes each batch of frames to show. The feeds fetch the next batch during the pause that follows. It does
// not wake while no pane changes.
func (t *tileFeeds) deliver(show func(map[worker.WorkerID]paneFrame)) {
	for waitFor(t.ctx, t.arrived) {
		began := time.Now()
		if batch := t.takeFetched(); len(batch) > 0 {
			show(batch)
			sleep(t.ctx, t.frameInterval()-time.Since(began), t.skipPause)
		}
	}
}

func (t *tileFeeds) frameInterval() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.typedAt) < time.Second {
		return typingInterval
	}
	return watchingInterval
}

// takeFetched also lets each feed fetch its next frame, unless the tiles are covered.
func (t *tileFeeds) takeFetched() map[worker.WorkerID]paneFrame {
	t.mu.Lock()
	defer t.mu.Unlock()
	batch := t.fetched
	t.fetched = map[worker.WorkerID]paneFrame{}
	if !t.covered {
		for _, feed := range t.feeds {
			wake(feed.mayFetch)
		}
	}
	return batch
}

// showFrames paints new frames. It is called off the event loop.
func (m *model) showFrames(batch map[worker.WorkerID]paneFrame) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.frames, func(id worker.WorkerID, _ paneFrame) bool {
		_, onScreen := m.layout.tileOf(id)
		return !onScreen
	})
	for id, frame := range batch {
		if m.theme.light {
			fixContrast(frame.Lines)
		}
		m.frames[id] = frame
		// A pane that nobody is using must not replace what the person has copied.
		if frame.Clipboard != "" && m.typing != nil && m.typing.id == id {
			_, _ = m.painter.Write([]byte(frame.Clipboard))
		}
		// Only the host knows how narrow its pane can be. A frame of a wider pane than was asked for shows it.
		isCut := frame.Cols > max(frame.size.w, minPaneWidth)
		if isCut && m.paneWidth < widePaneWidth {
			m.paneWidth = widePaneWidth
			m.updateLayout()
		}
	}
	m.paint()
}
