package decide

import (
	"path"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// A Claim says that a run has some issues and pull requests, and that no run with other workers may touch them.
type Claim struct {
	Run    string        `json:"run"`
	Ledger string        `json:"ledger"` // the runs of one ledger share its workers, so they are no rivals
	Until  time.Time     `json:"until"`  // by its run's clock
	Term   time.Duration `json:"term"`   // from one renewal to Until
	// The claim also ends when all of Processes have, which only a run in the same Space can see.
	Space     string           `json:"space,omitempty"`
	Processes []worker.Process `json:"processes,omitempty"`
	URLs      []string         `json:"urls"`
}

// WithClaim returns all the claims as they are to be, and own with the URLs that it gets. It keeps those of keep that it
// has, even if it has lapsed, since no rival has then been there. It gets those of take that no rival has.
func WithClaim(all []Claim, own Claim, keep, take []string, hasLapsed func(Claim) bool) (next []Claim, _ Claim) {
	isRivals, has := map[string]bool{}, map[string]bool{}
	for _, c := range all {
		isLive := c.Run != own.Run && !hasLapsed(c)
		if isLive {
			next = append(next, c)
		}
		for _, url := range c.URLs {
			has[url] = has[url] || c.Run == own.Run
			isRivals[itemOf(url)] = isRivals[itemOf(url)] || isLive && c.Ledger != own.Ledger
		}
	}
	own.URLs = slices.Concat(
		slices.DeleteFunc(slices.Clone(keep), func(url string) bool { return !has[url] }),
		slices.DeleteFunc(slices.Clone(take), func(url string) bool { return isRivals[itemOf(url)] }),
	)
	slices.Sort(own.URLs)
	if own.URLs = slices.Compact(own.URLs); len(own.URLs) > 0 {
		next = append(next, own)
	}
	return next, own
}

// itemOf is the end of a URL, such as "issues/7". Claims are of one repository, which two machines may know by different addresses.
func itemOf(url string) string { return path.Join(path.Base(path.Dir(url)), path.Base(url)) }

// NeedsClaim reports whether a run must make sure of its claim before the action. A landing does so just before it publishes.
func (a Action) NeedsClaim() bool { return a == Start || a == PostAnswers || a == RerunCI }
