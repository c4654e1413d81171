package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/listing"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"
)

// More of a checkout's notes.
const (
	unusedFile    = "unused"  // nothing has run in the worktree since it was listed
	placingFile   = "placing" // the paths at which a stored result is being copied in
	stagingFolder = "staging" // a result that is being stored
)

// An Install is a request for a checkout's dependencies.
//
// An install can read any file of its checkout, so its result is only for those who trust all of them. One that was made
// on a base is for all the workers on that base which are confined in the same way. Any other is for its own worker.
type Install struct {
	worker.Deps
	Worker *ledger.Worker
	Repo   *worktree.Repo
	// Rules spells the worker's confinement.
	Rules string
	// IsBase says that the checkout holds its worker's base, with nobody's unlanded work.
	IsBase bool
	// Scratch is the folder outside the checkout to which the commands' environment may lead.
	Scratch string
	// Patience, unless it is 0, limits the wait for another's run of the same install.
	Patience time.Duration
	// Run runs the commands. Say tells the user what happens in place of that.
	Run func() error
	Say func(line string)
}

// keys returns the names of the result for the base, and of the worker's own.
func (in Install) keys(inputs string) (shared, own string) {
	spec := in.Worker.Spec
	shared = worker.DigestOf(fmt.Sprintf("%q", []string{in.Key(), inputs, toolchain(in.Deps), in.Rules, cmp.Or(spec.BaseBranch, spec.Base)}))
	return shared, fmt.Sprint(shared, "-", in.Worker.Number)
}

// ShouldInstallOnBase reports whether there is no result for the checkout yet, and one made on its base would serve.
// changed lists the files in which the two differ.
func (c *Checkout) ShouldInstallOnBase(in Install, changed func() ([]string, error)) bool {
	if c.Cold || len(in.Commands) == 0 || room(c.ledger) == 0 {
		return false
	}
	isInput := c.inputs(in.Deps)
	shared, own := in.keys(c.digestInputs(isInput))
	if c.isStored(shared) || c.isStored(own) {
		return false
	}
	files, err := changed()
	return err == nil && !slices.ContainsFunc(files, isInput)
}

// Install gives the checkout what the commands would make. It runs them only if no stored result will do.
func (c *Checkout) Install(ctx context.Context, in Install) error {
	if len(in.Commands) == 0 {
		return nil
	}
	if c.shelf == workerFolders {
		if isUnused, err := c.resume(); err != nil {
			return err
		} else if !isUnused {
			return in.Run()
		}
	}
	isInput := c.inputs(in.Deps)
	inputs := c.digestInputs(isInput)
	shared, key := in.keys(inputs)
	if c.Cold { // the user doubts what is stored
		_, err := c.run(in)
		return errors.Join(err, c.forget(shared), c.forget(key))
	}
	if in.IsBase || c.isStored(shared) {
		key = shared
	}
	unlock := func() {}
	if !c.isStored(key) {
		var err error
		if unlock, err = c.awaitTurn(ctx, in, key); err != nil {
			return err
		}
		defer unlock()
	}
	if stored := c.load(key); stored != nil {
		unlock()
		whyNot := c.place(stored)
		if whyNot == nil {
			in.Say("deps: reused, because its inputs are the same")
			return c.finish(in, true)
		}
		if !errors.Is(whyNot, listing.ErrChanged) {
			in.Say("deps: not reused, because " + whyNot.Error())
			_, err := c.run(in)
			return err
		}
		if err := c.forget(key); err != nil {
			return err
		}
	}
	made, err := c.run(in)
	if err != nil || key == shared && !in.IsBase { // if the base's result was damaged, this one may not take its place
		return err
	}
	// Installers write a lockfile again as it was.
	hasSameInputs := c.digestInputs(isInput) == inputs
	if err := c.store(key, in, made, func(path string) bool { return hasSameInputs && isInput(path) }); err != nil {
		in.Say("deps: not kept for reuse, because " + err.Error())
	}
	return c.finish(in, len(made.touched) == 0)
}

// resume reads the notes that another process has made of a worktree. If an earlier Install was cut short, it deletes
// what that may have left half copied.
func (c *Checkout) resume() (isUnused bool, err error) {
	c.files, _ = c.loadListing()
	if c.files != nil && os.Remove(c.note(unusedFile)) == nil {
		return true, nil
	}
	return false, c.undoPlacing()
}

// notePlacing adds to the paths that are not to be used unless Install finishes.
func (c *Checkout) notePlacing(paths []string) error {
	before, _ := os.ReadFile(c.note(placingFile))
	return os.WriteFile(c.note(placingFile), append(before, "\x00"+strings.Join(paths, "\x00")...), 0o600)
}

func (c *Checkout) undoPlacing() error {
	paths, _ := os.ReadFile(c.note(placingFile))
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for path := range strings.SplitSeq(string(paths), "\x00") {
		if path == "" {
			continue
		}
		if err := root.RemoveAll(path); err != nil {
			return err
		}
	}
	return os.RemoveAll(c.note(placingFile))
}

func (c *Checkout) finish(in Install, isUntouched bool) error {
	if c.shelf == checkFolders {
		return c.files.Settle(c.notes)
	}
	if isUntouched {
		_ = in.Repo.MarkUntouched(c.Dir) // it only saves time
	}
	return errors.Join(c.save(), os.RemoveAll(c.note(placingFile)))
}

func (c *Checkout) uninstall() error {
	return c.files.Remove(c.Dir, listing.Installed, func(string, *listing.Entry) bool { return true })
}

// An outcome is what the commands did to the checkout. See listing.Entry.Additions.
type outcome struct {
	added   *listing.Entry
	touched map[string]listing.Stamp
}

// run runs the commands with nothing installed. It then replaces the hard links by which pnpm and uv would let an edit
// reach their stores, and so other checkouts.
func (c *Checkout) run(in Install) (made outcome, err error) {
	if err := errors.Join(c.uninstall(), c.undoPlacing(), c.files.Settle(c.notes)); err != nil {
		return made, err
	}
	if err := in.Run(); err != nil {
		return made, err
	}
	if made.added, made.touched, err = c.files.Additions(c.Dir); err != nil {
		return made, err
	}
	return made, made.added.Unshare(c.Dir)
}

// awaitTurn makes the installs of one key run one at a time, so that all but the first find its result.
func (c *Checkout) awaitTurn(ctx context.Context, in Install, key string) (unlock func(), err error) {
	wait := ledger.OnLongWait(ctx, func(string) { in.Say("deps: waiting for the same install in another checkout") })
	if in.Patience > 0 {
		var cancel context.CancelFunc
		wait, cancel = context.WithTimeout(wait, in.Patience)
		defer cancel()
	}
	lock, err := c.ledger.LockInstall(wait, uint8(number(key)))
	if err != nil {
		return func() {}, ctx.Err() // without the lock, an install may only run twice
	}
	return sync.OnceFunc(lock.Unlock), nil
}

// tops lists the outermost paths that an install has made.
func tops(e *listing.Entry) (paths []string) {
	for _, c := range e.Children {
		if c.Origin == listing.Installed {
			paths = append(paths, c.Name)
			continue
		}
		for _, path := range tops(c) {
			paths = append(paths, c.Name+"/"+path)
		}
	}
	return paths
}

// isOnlyInstalled reports whether there is no file at or below an entry but those of an install.
func isOnlyInstalled(e *listing.Entry) bool {
	if e == nil || len(e.Children) == 0 {
		return e == nil || e.Origin == listing.Installed
	}
	return !slices.ContainsFunc(e.Children, func(c *listing.Entry) bool { return !isOnlyInstalled(c) })
}
