package worktree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/wavedeck/wavedeck/internal/listing"
)

// An EmptyCheckout is a worktree that git knows, and that is still to be given its files.
type EmptyCheckout struct {
	repo        *Repo
	path, admin string
	command     []string
}

// A Filler gives a new worktree its files.
type Filler interface {
	Fill(context.Context, EmptyCheckout) error
}

// fromGit has git write every file.
type fromGit struct{}

func (fromGit) Fill(ctx context.Context, empty EmptyCheckout) error { return empty.Write(ctx, "") }

// FilledBy returns a view of the repository in which Create and Checkout use a filler.
func (r *Repo) FilledBy(filler Filler) *Repo {
	view := *r
	view.filler = filler
	return &view
}

// Adopt moves the folder of an earlier checkout into its place.
func (c EmptyCheckout) Adopt(folder string) error {
	if err := listing.RemoveAll(filepath.Join(folder, ".git")); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(c.path, ".git"), filepath.Join(folder, ".git")); err != nil {
		return err
	}
	return syscall.Rename(folder, c.path) // os.Rename does not replace an empty folder
}

// Write gives it the files of its commit. If it has adopted a folder, index is what SaveIndex saved of that, and
// the caller has deleted each file that was touched since. Git then writes only the files that differ or are missing.
func (c EmptyCheckout) Write(ctx context.Context, index string) error {
	if index != "" {
		if err := copyIndex(index, filepath.Join(c.admin, "index")); err != nil {
			return err
		}
		if err := c.repo.MarkUntouched(c.path); err != nil {
			return err
		}
	}
	g := c.repo.in(c.path, c.admin)
	g.config = []string{syncNothing, "core.splitIndex=false", "core.untrackedCache=false", "core.ignoreStat=false"}
	g = g.configured("checkout.workers=0", "checkout.thresholdForParallelism=5000") // a large checkout uses every core
	_, err := g.run(ctx, c.command...)
	return err
}

// SaveIndex copies the index to a file.
func (c EmptyCheckout) SaveIndex(to string) error {
	return copyIndex(filepath.Join(c.admin, "index"), to)
}

// Clear makes it empty again.
func (c EmptyCheckout) Clear() error {
	for _, path := range []string{c.path, filepath.Join(c.admin, "index"), filepath.Join(c.admin, copiesFile)} {
		if err := listing.RemoveAll(path); err != nil {
			return err
		}
	}
	if err := os.Mkdir(c.path, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.path, ".git"), []byte("gitdir: "+c.admin+"\n"), 0o666)
}

// WriteConditions is a digest of what, besides its blob, decides the content of a file that git writes. attributes lists
// the checkout's .gitattributes files. It is "" if no digest can tell: with a sparse checkout, or a filter that may read
// anything.
func (c EmptyCheckout) WriteConditions(attributes []string) string {
	if exists(filepath.Join(c.admin, "info", "sparse-checkout")) {
		return ""
	}
	home, user := os.Getenv("HOME"), userConfigDir()
	sum := sha256.New()
	fmt.Fprintln(sum, c.repo.userKeys(), os.Getenv("GIT_LFS_SKIP_SMUDGE"))
	// Only these sections matter. Others change with each branch that is pushed.
	section := regexp.MustCompile(`(?im)^\s*\[(core|filter|lfs|include|attr)[^\]]*\].*(\n\s*[^\[\s].*)*`)
	for _, file := range []string{
		c.repo.ConfigFile(), filepath.Join(c.admin, "config.worktree"), filepath.Join(user, "config"),
		cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), filepath.Join(home, ".gitconfig")), cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"),
	} {
		config, _ := os.ReadFile(file)
		fmt.Fprintf(sum, "%q\n", section.FindAll(config, -1))
	}
	filter := regexp.MustCompile(`\sfilter=(\S+)`)
	for _, file := range append([]string{filepath.Join(c.repo.Common, "info", "attributes"), filepath.Join(user, "attributes")}, attributes...) {
		content, _ := os.ReadFile(relativeTo(c.path, file))
		for _, match := range filter.FindAllSubmatch(content, -1) {
			if string(match[1]) != "lfs" { // nor may decrypted files outlast their worktree
				return ""
			}
		}
		fmt.Fprintf(sum, "%q %q\n", file, content)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// KeepCopies records that an adopted folder has these copies of included files, so that no snapshot takes them in.
func (c EmptyCheckout) KeepCopies(names []string) error {
	if len(names) == 0 {
		return nil
	}
	return os.WriteFile(filepath.Join(c.admin, copiesFile), []byte(joinNUL(names)), 0o600)
}

// MarkUntouched tells git that nothing has edited the tracked files at path since it wrote them. Otherwise each snapshot
// would read all those that were written in the same second as the index.
func (r *Repo) MarkUntouched(path string) error {
	admin := r.adminDir(path)
	if admin == "" {
		return r.missing(path)
	}
	return unix.UtimesNano(filepath.Join(admin, "index"), nil) // by the clock that dates files, which lags behind time.Now
}
