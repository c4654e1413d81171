package worktree

// These functions move commits between a repository and its copy on another machine.

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
)

func areObjectIDs(ids ...string) bool {
	return !slices.ContainsFunc(ids, func(id string) bool { return !isObjectID(id) })
}

// WritePack writes a pack of what the wanted commits have and the known ones lack. It passes over the known commits that
// this repository does not have.
func (r *Repo) WritePack(ctx context.Context, to io.Writer, wanted, known []string) error {
	known = slices.DeleteFunc(slices.Clone(known), func(id string) bool { return !isObjectID(id) })
	found, err := r.git().input(strings.Join(known, "\n")).run(ctx, "cat-file", "--batch-check=%(objectname) %(objecttype)")
	if err != nil {
		return err
	}
	known = nil
	for line := range strings.Lines(found) {
		if id, isCommit := strings.CutSuffix(line, " commit\n"); isCommit {
			known = append(known, id)
		}
	}
	args := []string{"pack-objects", "--quiet", "--delta-base-offset", "--stdout"}
	var input string
	if !r.isPartialClone(ctx) {
		args, input = append(args, "--revs"), revisionLines(wanted, known, "")
	} else if input, err = r.listForPartialPack(ctx, wanted, known); err != nil {
		return err
	}
	return withTempFile(func(pack *os.File) error {
		g := r.git().input(input)
		g.stdoutFile = pack
		if _, err := g.run(ctx, args...); err != nil {
			return err
		}
		if _, err := pack.Seek(0, io.SeekStart); err != nil {
			return err
		}
		_, err := io.Copy(to, pack)
		return err
	})
}

// revisionLines asks for the wanted commits, or with the suffix "^{tree}" for their files, without what the known ones have.
func revisionLines(wanted, known []string, suffix string) string {
	var lines strings.Builder
	for _, id := range wanted {
		fmt.Fprintf(&lines, "%s%s\n", id, suffix)
	}
	for _, id := range known {
		fmt.Fprintf(&lines, "^%s%s\n^%[1]s^{tree}\n", id, suffix)
	}
	return lines.String()
}

// largePack is the size from which a pack is kept whole. Many small ones would slow git down.
const largePack = 256 << 10

// ReadPack adds the objects of the pack that fetch writes. With strict, git refuses any that is malformed or incomplete.
func (r *Repo) ReadPack(ctx context.Context, strict bool, fetch func(io.Writer) error) error {
	return withTempFile(func(pack *os.File) error {
		if err := fetch(pack); err != nil {
			return err
		}
		size, err := pack.Seek(0, io.SeekCurrent)
		if err != nil || size == 0 {
			return err
		}
		if _, err := pack.Seek(0, io.SeekStart); err != nil {
			return err
		}
		args := []string{"unpack-objects", "-q"}
		if size >= largePack {
			args = []string{"index-pack", "--stdin"}
		}
		if strict {
			args = append(args, "--strict")
		}
		g := r.git().synced()
		g.stdinFile = pack
		_, err = g.run(ctx, args...)
		return err
	})
}

func withTempFile(use func(*os.File) error) error {
	file, err := os.CreateTemp("", "wavedeck-pack")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil {
		return err
	}
	return use(file)
}

// A Look is a worktree as another machine describes it.
type Look struct {
	Snapshot // without its Commit
	// Carrier is a commit that leads to every object that the look names.
	Carrier   string
	BranchTip string
	Reflog    string
	LFS       []string  `json:",omitempty"` // the ids of the Git LFS content that the work has added
	At        time.Time // when it arrived
	Missing   bool      // the worktree is, and the rest is empty

	// The rest of an Inventory, if one was asked for. History is a commit that holds all that exists nowhere else.
	Gone       bool
	KeepReason string
	Ignored    IgnoredFiles
	History    string
}

// LookAt describes the worktree at path. With known commits, it makes the inventory that Inspect does.
func (r *Repo) LookAt(ctx context.Context, path, branch string, known []string) (look Look, err error) {
	if known != nil {
		look, err = r.lookAtInventory(ctx, path, branch, known)
	} else {
		look.Snapshot, err = r.Capture(ctx, path)
	}
	if err != nil || look.Tree == "" {
		return look, err
	}
	if look.BranchTip, err = r.git().lookup(ctx, heads+branch); err != nil {
		return look, err
	}
	if look.Reflog, err = r.readReflog(ctx, path, branch); err != nil {
		return look, err
	}
	parents := []string{look.Head, look.BranchTip, look.History, r.setupSnapshot(path)}
	for line := range strings.Lines(look.Reflog) {
		_, ids, _ := strings.Cut(line, "\x00")
		id, _, _ := strings.Cut(ids, " ")
		parents = append(parents, id)
	}
	slices.Sort(parents)
	look.Carrier, err = r.Commit(ctx, look.Tree, "A look at a worktree", slices.Compact(parents)...)
	return look, err
}

func (r *Repo) lookAtInventory(ctx context.Context, path, branch string, known []string) (Look, error) {
	inv, err := r.Inspect(ctx, path, branch, known...)
	look := Look{Snapshot: inv.Snapshot, Gone: inv.Gone, KeepReason: inv.KeepReason, Ignored: inv.IgnoredFiles}
	if err == nil && inv.HasHistory() {
		look.History, err = r.commitInventory(ctx, inv, nil)
	}
	return look, err
}

// KeepLook pins a look's objects in group, in place of those of the look before. It moves the local branch to the look's,
// unless someone has checked it out or moved it from wasAt.
func (r *Repo) KeepLook(ctx context.Context, look Look, group, branch, wasAt string) error {
	ids := []string{look.Tree, look.Head, look.Carrier, look.BranchTip, look.History}
	if !areObjectIDs(slices.DeleteFunc(ids, func(id string) bool { return id == "" })...) || look.Commit != "" {
		return fmt.Errorf("the other machine has sent a malformed description of branch %q", branch)
	}
	if look.Carrier == "" {
		return nil
	}
	ref := pins + group + "/look"
	if look.Gone {
		ref += "-at-branch" // the look before has files that this one lacks
	}
	if _, err := r.git().synced().run(ctx, "update-ref", ref, look.Carrier); err != nil {
		return err
	}
	if look.BranchTip == "" || look.BranchTip == wasAt {
		return nil
	}
	if unused, err := r.isUnusedAt(ctx, branch, wasAt); err != nil || !unused {
		return err
	}
	_, err := r.git().run(ctx, "update-ref", heads+branch, look.BranchTip, wasAt)
	return err
}

// HistoryOf is ReadHistory for a worktree on another machine.
func (r *Repo) HistoryOf(look Look) *History { return r.parseHistory(look.Reflog) }

// Inventory returns the inventory that the look was made of.
func (look Look) Inventory() Inventory {
	inv := Inventory{
		Snapshot: look.Snapshot, Gone: look.Gone, KeepReason: look.KeepReason, IgnoredFiles: look.Ignored,
		branchTip: look.BranchTip,
	}
	if look.History != "" {
		inv.tips = []string{look.History}
	}
	return inv
}

// CreateBranch makes a branch at commit, unless it exists.
func (r *Repo) CreateBranch(ctx context.Context, branch, commit string) error {
	if has, err := r.HasBranch(ctx, branch); err != nil || has {
		return err
	}
	_, err := r.git().synced().run(ctx, "update-ref", heads+branch, commit, "")
	return err
}
