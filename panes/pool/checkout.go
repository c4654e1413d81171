package pool

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/disk"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/listing"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"
)

// The files among a checkout's notes.
const (
	listingFile    = "listing"
	indexFile      = "index"      // git's, as it was when the files were written
	conditionsFile = "conditions" // see worktree.WriteConditions
	treeFolder     = "tree"       // the files, while they are in the pool
)

// longestTick is that of the clock by which Linux dates files.
const longestTick = 10 * time.Millisecond

// A Checkout is a worker's worktree, or the folder of a check.
type Checkout struct {
	Dir string
	// Cold makes it use nothing from the pool.
	Cold bool

	ledger *ledger.Ledger
	shelf  shelf
	notes  string
	files  *listing.Entry // nil if there is no listing to rely on

	included       worktree.Included
	versions       map[string]uint64 // of the included files
	keepsInstalled bool              // Install is to judge what an earlier one has left
}

// OfWorker returns a worker's worktree.
func OfWorker(w ledger.WorkerDir) *Checkout {
	return &Checkout{Dir: w.Worktree(), ledger: w.Ledger, shelf: workerFolders, notes: w.Path("prepared")}
}

func (c *Checkout) note(name string) string { return filepath.Join(c.notes, name) }

// Through returns a view of the repository that makes this checkout from the pool. Call Include afterwards, and then Install.
func (c *Checkout) Through(repo *worktree.Repo, included worktree.Included, deps worker.Deps) *worktree.Repo {
	c.included, c.versions = included, map[string]uint64{}
	var newest int64
	for name, source := range included.Sources() {
		c.versions[name] = 0
		if stamp, err := listing.Stat(source); err == nil {
			c.versions[name], newest = number(stamp), max(newest, stamp.Changed)
		}
	}
	// A file that has just been edited may change again within one tick of its clock.
	if age := time.Since(time.Unix(0, newest)); age >= 0 {
		time.Sleep(longestTick - age)
	}
	c.keepsInstalled = len(deps.Commands) > 0
	return repo.FilledBy(c)
}

// Fill gives the new worktree the files of its commit, in a folder from the pool if there is one.
func (c *Checkout) Fill(ctx context.Context, empty worktree.EmptyCheckout) error {
	if err := listing.RemoveAll(c.notes); err != nil {
		return err
	}
	if !c.Cold && c.take() {
		if err := c.reuse(ctx, empty); err == nil || ctx.Err() != nil {
			return err
		}
		// Whatever is wrong with that folder, a new one does not have it.
		c.files = nil
		if err := errors.Join(empty.Clear(), listing.RemoveAll(c.notes)); err != nil {
			return err
		}
	}
	if err := errors.Join(os.MkdirAll(c.notes, 0o700), empty.Write(ctx, "")); err != nil {
		return err
	}
	c.files = &listing.Entry{}
	if err := c.record(listing.Tracked); err != nil {
		return err
	}
	return errors.Join(empty.SaveIndex(c.note(indexFile)), os.WriteFile(c.note(conditionsFile), []byte(c.conditions(empty)), 0o600))
}

// take claims the folder that was used last, as the checkout's notes.
func (c *Checkout) take() bool {
	return slices.ContainsFunc(items(c.ledger, c.shelf), func(it item) bool { return os.Rename(it.path, c.notes) == nil })
}

var errUnfit = errors.New("the folder cannot be reused")

// loadListing refuses a listing from before the last boot. The files were never synced, and a power cut can leave zeros
// in one whose size and times are right.
func (c *Checkout) loadListing() (*listing.Entry, error) {
	if disk.ChangedBefore(c.note(listingFile), disk.BootTime()) {
		return nil, errUnfit
	}
	return listing.Load(c.note(listingFile))
}

func (c *Checkout) reuse(ctx context.Context, empty worktree.EmptyCheckout) (err error) {
	if c.files, err = c.loadListing(); err != nil {
		return err
	}
	// A process that has slipped away from the last user would write into the next one's files.
	if proc.AnyWorksIn(c.note(treeFolder)) {
		return errUnfit
	}
	if err := errors.Join(os.Remove(c.note(listingFile)), c.files.Scrub(c.note(treeFolder))); err != nil {
		return err
	}
	if err := empty.Adopt(c.note(treeFolder)); err != nil {
		return err
	}
	crashpoint.Hit("reuse")
	if err := empty.Write(ctx, c.note(indexFile)); err != nil {
		return err
	}
	if err := c.record(listing.Tracked); err != nil {
		return err
	}
	if before, _ := os.ReadFile(c.note(conditionsFile)); len(before) == 0 || string(before) != c.conditions(empty) {
		return errUnfit
	}
	return errors.Join(empty.SaveIndex(c.note(indexFile)), c.dropStale(empty))
}

// dropStale deletes the copies of included files that are not current, and what was installed if that cannot serve.
func (c *Checkout) dropStale(empty worktree.EmptyCheckout) error {
	var kept []string
	err := c.files.Remove(c.Dir, listing.Included, func(path string, e *listing.Entry) bool {
		isCurrent := e.Version != 0 && e.Version == c.versions[path]
		if isCurrent {
			kept = append(kept, path)
		}
		return !isCurrent
	})
	if err := errors.Join(err, empty.KeepCopies(kept)); err != nil {
		return err
	}
	installed := tops(c.files)
	isMixed := slices.ContainsFunc(installed, func(path string) bool { return !isOnlyInstalled(c.files.Find(path)) })
	for name := range c.versions {
		isMixed = isMixed || slices.ContainsFunc(installed, func(path string) bool { return strings.HasPrefix(name+"/", path+"/") })
	}
	if isMixed || !c.keepsInstalled {
		return c.uninstall()
	}
	return c.notePlacing(installed)
}

func (c *Checkout) conditions(empty worktree.EmptyCheckout) string {
	var attributes []string
	for path := range c.files.TrackedFiles(".gitattributes") {
		attributes = append(attributes, path)
	}
	return empty.WriteConditions(attributes)
}

func (c *Checkout) record(origin listing.Origin) error {
	return errors.Join(c.files.Record(c.Dir, origin), c.files.Settle(c.notes))
}

func (c *Checkout) save() error {
	return errors.Join(c.files.Settle(c.notes), c.files.Save(c.note(listingFile)))
}

// Include copies the files of .worktreeinclude that the checkout lacks.
func (c *Checkout) Include(repo *worktree.Repo) error {
	if err := repo.Copy(c.included, c.Dir); err != nil || c.files == nil { // without files, the worktree was there already
		return err
	}
	if len(c.versions) > 0 {
		if err := c.record(listing.Included); err != nil {
			return err
		}
	}
	for name, version := range c.versions {
		if e := c.files.Find(name); e != nil && e.Origin == listing.Included && !e.IsDir() {
			e.Version = version
		}
	}
	if c.shelf == checkFolders { // this process goes on to use it, and then gives it back
		return nil
	}
	return errors.Join(c.save(), os.WriteFile(c.note(unusedFile), nil, 0o600))
}

// number is a short digest.
func number(parts ...any) uint64 {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return binary.LittleEndian.Uint64(sum[:])
}

// GiveBack takes the checkout's files, which have been moved to folder and are no longer needed. It deletes them if the
// pool has no use for them.
func (c *Checkout) GiveBack(folder string) error {
	if _, err := os.Lstat(folder); err == nil {
		_ = c.shelve(folder) // the next checkout is then a new one
	}
	c.files = nil
	return errors.Join(listing.RemoveAll(folder), listing.RemoveAll(c.notes))
}

func (c *Checkout) shelve(folder string) error {
	if c.files == nil {
		c.files, _ = c.loadListing()
	}
	conditions, _ := os.ReadFile(c.note(conditionsFile))
	if c.files == nil || len(conditions) == 0 || c.files.Bytes() >= room(c.ledger) {
		return trim(c.ledger, room(c.ledger))
	}
	// The user may have a shell there. In the pool, what they write would seem to be saved, and then be deleted.
	if c.shelf == workerFolders && proc.AnyWorksIn(folder) {
		return errUnfit
	}
	if err := c.files.Sweep(folder); err != nil {
		return err
	}
	// Such a file as .env may hold secrets, and is quickly copied again.
	large := largeCopies(c.files)
	err := c.files.Remove(folder, listing.Included, func(path string, _ *listing.Entry) bool {
		return !slices.ContainsFunc(large, func(top string) bool { return strings.HasPrefix(path, top) })
	})
	if err != nil {
		return err
	}
	for _, leftover := range []string{filepath.Join(folder, ".git"), c.note(unusedFile), c.note(placingFile), c.note(stagingFolder)} {
		if err := listing.RemoveAll(leftover); err != nil {
			return err
		}
	}
	if err := errors.Join(c.files.Save(c.note(listingFile)), os.Rename(folder, c.note(treeFolder))); err != nil {
		return err
	}
	return c.shelf.put(c.ledger, c.notes, rand.Text(), c.files.Bytes())
}

// minLargeFolder is the number of entries from which an included folder is worth keeping.
const minLargeFolder = 200

// largeCopies lists those folders, each with a final slash.
func largeCopies(e *listing.Entry) (folders []string) {
	for _, c := range e.Children {
		entries := 0
		switch c.Origin {
		case listing.Included:
			for range c.All() {
				entries++
			}
		case listing.Tracked:
			for _, folder := range largeCopies(c) {
				folders = append(folders, c.Name+"/"+folder)
			}
		}
		if entries >= minLargeFolder {
			folders = append(folders, c.Name+"/")
		}
	}
	return folders
}
