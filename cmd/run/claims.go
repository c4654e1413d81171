package run

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"
)

// claimsRef holds the claims of all runs, so taking or renewing any number of them is one push. No forge starts CI for it.
const claimsRef = "refs/wavedeck/claims"

// claims keeps two runs from working on one issue or pull request. Clocks decide only when a claim may be taken over. Who has
// it is decided by the remote, which is asked again before anything is published. Its methods may be called from several goroutines.
type claims struct {
	options Options
	term    time.Duration

	mu       sync.Mutex
	remote   string
	own      decide.Claim // as the remote last had it
	note     worktree.SharedNote
	seen     map[string]renewal // by run
	hasSaved bool
	// isOff means that the remote takes no claims from this run, which then acts as if it had all that no rival is seen to have.
	isOff bool
}

// A renewal is the end of a claim, and when this run first saw that end.
type renewal struct{ until, seenAt time.Time }

func newClaims(o Options) *claims {
	const polls, shortest = 20, 30 * time.Second
	return &claims{options: o, term: max(polls*o.Poll, shortest)}
}

// renewals is the source that keeps the claims alive, also while the issues cannot be listed. It has no workers.
func (c *claims) renewals() source {
	return source{name: "claims", interval: c.term / 8, isAlwaysWatched: true, take: func(ctx context.Context, a *app.App) ([]*ledger.Worker, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.isOff || len(c.own.URLs) == 0 || !c.isDue() {
			return nil, nil
		}
		_, err := c.change(ctx, a, c.own.URLs, nil)
		return nil, err
	}}
}

// isDue goes by the wall clock, which runs on while the machine sleeps.
func (c *claims) isDue() bool { return time.Until(c.own.Until) < c.term*3/4 }

func (c *claims) has(url string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.holds(url)
}

func (c *claims) holds(url string) bool {
	_, found := slices.BinarySearch(c.own.URLs, url)
	return found
}

// take claims those of the URLs that are free. It returns those that another run may have had since this one last did.
func (c *claims) take(ctx context.Context, a *app.App, urls []string) (won []string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	lacked := slices.DeleteFunc(slices.Clone(urls), c.holds)
	if len(lacked) == 0 {
		return nil, nil
	}
	if c.isOff {
		urls = slices.Concat(urls, c.own.URLs)
	}
	won, err = c.change(ctx, a, c.own.URLs, urls)
	isRefused := apperr.KindOf(err) == apperr.NeedsPerson || !c.options.opensPulls()
	if err == nil || c.hasSaved || !isRefused || ctx.Err() != nil {
		c.isOff = c.isOff && err != nil
		return won, err
	}
	if !c.isOff {
		a.Notify.Warnf("cannot claim issues, so let no run on another machine have this label: %s", apperr.Line(err))
	}
	all := claimsIn(c.note)
	_, c.own = decide.WithClaim(all, c.own, nil, urls, c.lapses(all))
	c.isOff = true
	return slices.DeleteFunc(lacked, func(url string) bool { return !c.holds(url) }), nil
}

// keepOnly releases the other claims.
func (c *claims) keepOnly(ctx context.Context, a *app.App, isKept func(url string) bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept := slices.DeleteFunc(slices.Clone(c.own.URLs), func(url string) bool { return !isKept(url) })
	if c.isOff || len(kept) == len(c.own.URLs) {
		c.own.URLs = kept
		return nil
	}
	_, err := c.change(ctx, a, kept, nil)
	return err
}

// confirm asks the remote which claims the run still has.
func (c *claims) confirm(ctx context.Context, a *app.App) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isOff || len(c.own.URLs) == 0 {
		return nil
	}
	_, err := c.change(ctx, a, c.own.URLs, nil)
	return err
}

// guard refuses a worker whose issue or pull request the run has taken by its label, and does not have now.
func (c *claims) guard(ctx context.Context, a *app.App, w *ledger.Worker) error {
	if c == nil || w.Issue.Label == "" {
		return nil
	}
	if err := c.confirm(ctx, a); err != nil || c.has(w.Spec.Source) {
		return err
	}
	return apperr.Errorf("this run has no claim on %s", text.Escape(w.Spec.Source)).WithKind(apperr.Retry)
}

// end releases the claims, except on that for which an agent is still at work. Those last as long as it does, or expire.
func (c *claims) end(ctx context.Context, a *app.App) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	workers, err := a.Ledger.ListOpen()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isOff || len(c.own.URLs) == 0 {
		return
	}
	var kept []string
	c.own.Processes = nil
	for _, w := range workers {
		if w.Live && w.Launch != nil && w.Final() == nil && c.holds(w.Spec.Source) {
			kept, c.own.Processes = append(kept, w.Spec.Source), append(c.own.Processes, w.Launch.Host)
		}
	}
	c.own.Until = time.Time{}
	_, changeErr := c.change(ctx, a, kept, nil)
	a.Notify.WarnOf(cmp.Or(changeErr, err))
}

// change reads the claims, and writes them back unless the run's own can stay as it is. It tries again after any failure,
// because neither a race nor a lost reply can be told from the error.
func (c *claims) change(ctx context.Context, a *app.App, keep, take []string) (won []string, err error) {
	if err := c.identify(ctx, a); err != nil {
		return nil, err
	}
	const mostTries, mostRaces = 2, 20
	for tries, races := 0, 0; tries < mostTries && races < mostRaces && ctx.Err() == nil; races++ {
		before := c.note
		if won, err = c.tryChange(ctx, a, keep, take); err == nil {
			return won, nil
		}
		if c.note == before {
			tries++
		}
	}
	if c.hasSaved && apperr.KindOf(err) != apperr.Machine {
		err = apperr.Errorf("%s", apperr.Line(cmp.Or(ctx.Err(), err))).WithKind(apperr.Retry)
	}
	return nil, cmp.Or(ctx.Err(), err)
}

func (c *claims) tryChange(ctx context.Context, a *app.App, keep, take []string) (won []string, err error) {
	note, err := a.Repo.ReadSharedNote(ctx, c.remote, claimsRef, c.note)
	if err != nil {
		c.note = worktree.SharedNote{Text: note.Commit} // not the known note, and not the same twice if the ref keeps moving
		return nil, err
	}
	c.note = note
	all := claimsIn(note)
	hasLapsed := c.lapses(all)
	_, had := decide.WithClaim(all, c.own, c.own.URLs, nil, hasLapsed)
	_, stored := decide.WithClaim(all, c.own, slices.Concat(c.own.URLs, take), nil, hasLapsed)
	c.own.URLs = had.URLs
	own := c.own
	own.Until = time.Now().Add(c.term).UTC()
	all, own = decide.WithClaim(all, own, keep, take, hasLapsed)
	won = slices.DeleteFunc(slices.Clone(own.URLs), c.holds)
	if slices.Equal(own.URLs, stored.URLs) && len(won) == 0 && (len(own.URLs) == 0 || !c.isDue()) {
		return nil, nil
	}
	message := ""
	if len(all) > 0 {
		document, err := json.MarshalIndent(all, "", " ")
		if err != nil {
			return nil, err
		}
		message = "Claims of wavedeck's runs\n\n" + string(document)
	}
	if note, err = a.Repo.SwapSharedNote(ctx, c.remote, claimsRef, note, message); err != nil {
		return nil, err
	}
	c.note, c.own, c.hasSaved = note, own, true
	return won, nil
}

func claimsIn(note worktree.SharedNote) (all []decide.Claim) {
	_, document, _ := strings.Cut(note.Text, "\n\n")
	_ = json.Unmarshal([]byte(document), &all) // whatever else is there claims nothing
	return all
}

// lapses returns the test for a claim that no longer counts. One from a clock that is ahead lapses once it is seen to go unrenewed.
func (c *claims) lapses(all []decide.Claim) func(decide.Claim) bool {
	seen := map[string]renewal{}
	for _, other := range all {
		if seen[other.Run] = c.seen[other.Run]; !seen[other.Run].until.Equal(other.Until) {
			seen[other.Run] = renewal{other.Until, time.Now()}
		}
	}
	c.seen = seen
	return func(other decide.Claim) bool {
		isAlive := func(p worker.Process) bool { return proc.Process(p).Alive() }
		hasEnded := other.Space != "" && other.Space == c.own.Space && !slices.ContainsFunc(other.Processes, isAlive)
		return hasEnded || time.Now().After(other.Until) || time.Since(seen[other.Run].seenAt) > other.Term
	}
}

// identify finds out who the run is, and where its claims go: to the forge's repository, or else to the user's fork.
func (c *claims) identify(ctx context.Context, a *app.App) error {
	if c.remote != "" {
		return nil
	}
	self, err := proc.Identify(os.Getpid())
	if err != nil {
		return err
	}
	c.own.Run, c.own.Term, c.own.Space, c.own.Processes = rand.Text(), c.term, proc.Space(), []worker.Process{worker.Process(self)}
	if c.own.Ledger, err = a.Ledger.ID(ctx); err != nil {
		return err
	}
	canWrite, err := c.options.project.Tracker.MayComment(ctx)
	if err != nil {
		return err
	}
	if canWrite {
		c.remote, _ = land.RemoteOf(ctx, a.Repo, c.options.project.Forge)
	}
	if c.remote == "" {
		var u worktree.Upstream
		u, err = a.Repo.UpstreamOf(ctx, c.options.base, true)
		c.remote = u.PushRemote
	}
	return err
}
