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

// WritePack writes a pack of what the wanted commits have and the known ones lack. It passes over the known commits that
// this repository does not have.
func (r *Repo) WritePack(ctx context.Context, to io.Writer, wanted, known []string) error {
	known = slices.DeleteFunc(slices.Clone(known), func(id string) bool { return !isObjectID(id) })
	known, err := r.commitsAmong(ctx, known)
	if err != nil {
		return err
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
		g := r.git()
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

// A TreeState is a worktree as another machine describes it.
type TreeState struct {
	Snapshot // without its Commit
	// Carrier is a commit that leads to every object that the state names.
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

// ReadState describes the worktree at path. With known commits, it makes the inventory that Inspect does.
func (r *Repo) ReadState(ctx context.Context, path, branch string, known []string) (state TreeState, err error) {
	if known != nil {
		state, err = r.stateWithInventory(ctx, path, branch, known)
	} else {
		state.Snapshot, err = r.Capture(ctx, path)
	}
	if err != nil || state.Tree == "" {
		return state, err
	}
	if state.BranchTip, err = r.git().lookup(ctx, heads+branch); err != nil {
		return state, err
	}
	if state.Reflog, err = r.readReflog(ctx, path, branch); err != nil {
		return state, err
	}
	parents := []string{state.Head, state.BranchTip, state.History, r.setupSnapshot(path)}
	for line := range strings.Lines(state.Reflog) {
		_, ids, _ := strings.Cut(line, "\x00")
		id, _, _ := strings.Cut(ids, " ")
		parents = append(parents, id)
	}
	slices.Sort(parents)
	state.Carrier, err = r.Commit(ctx, state.Tree, "The state of a worktree", slices.Compact(parents)...)
	return state, err
}

func (r *Repo) stateWithInventory(ctx context.Context, path, branch string, known []string) (TreeState, error) {
	inv, err := r.Inspect(ctx, path, branch, known...)
	state := TreeState{Snapshot: inv.Snapshot, Gone: inv.Gone, KeepReason: inv.KeepReason, Ignored: inv.IgnoredFiles}
	if err == nil && inv.HasHistory() {
		state.History, err = r.commitInventory(ctx, inv, nil)
	}
	return state, err
}

// KeepState pins a state's objects in group, in place of those of the state before. It moves the local branch to the state's,
// unless someone has checked it out or moved it from wasAt.
func (r *Repo) KeepState(ctx context.Context, state TreeState, group, branch, wasAt string) error {
	ids := []string{state.Tree, state.Head, state.Carrier, state.BranchTip, state.History}
	if !areObjectIDs(slices.DeleteFunc(ids, func(id string) bool { return id == "" })...) || state.Commit != "" {
		return fmt.Errorf("the other machine has sent a malformed description of branch %q", branch)
	}
	if state.Carrier == "" {
		return nil
	}
	ref := pins + group + "/look"
	if state.Gone {
		ref += "-at-branch" // the state before has files that this one lacks
	}
	if _, err := r.git().run(ctx, "update-ref", ref, state.Carrier); err != nil {
		return err
	}
	if state.BranchTip == "" || state.BranchTip == wasAt {
		return nil
	}
	if unused, err := r.isUnusedAt(ctx, branch, wasAt); err != nil || !unused {
		return err
	}
	_, err := r.git().run(ctx, "update-ref", heads+branch, state.BranchTip, wasAt)
	return err
}

// HistoryOf is ReadHistory for a worktree on another machine.
func (r *Repo) HistoryOf(state TreeState) *History { return r.parseHistory(state.Reflog) }

// Inventory returns the inventory that the state was made of.
func (state TreeState) Inventory() Inventory {
	inv := Inventory{
		Snapshot: state.Snapshot, Gone: state.Gone, KeepReason: state.KeepReason, IgnoredFiles: state.Ignored,
		branchTip: state.BranchTip,
	}
	if state.History != "" {
		inv.tips = []string{state.History}
	}
	return inv
}

// A partial clone downloads each object that git reads and it lacks. So it sends another machine all the files of the
// commits that are worked on, but of their history only what it has. The mirror there then has the same gaps.

// mirrorHasGaps is the config key that marks the mirror of a partial clone.
const mirrorHasGaps = "wavedeck.partial"

func (r *Repo) isPartialClone(ctx context.Context) bool {
	_, err := r.git().run(ctx, "config", "--get-regexp", `^(extensions\.partialclone|remote\..*\.promisor)$`)
	return err == nil
}

// listForPartialPack returns pack-objects' input. The other machine has all the files of the known commits.
func (r *Repo) listForPartialPack(ctx context.Context, wanted, known []string) (string, error) {
	for _, commit := range wanted { // a treeless clone downloads the trees now
		if _, err := r.git().run(ctx, "ls-tree", "-r", "-d", commit); err != nil {
			return "", err
		}
	}
	history, err := r.git().input(revisionLines(wanted, known, "")).run(ctx, "rev-list", "--objects", "--missing=allow-any", "--stdin")
	if err != nil {
		return "", err
	}
	files, err := r.git().input(revisionLines(wanted, known, "^{tree}")).run(ctx, "rev-list", "--objects", "--missing=print", "--stdin")
	// Without their marks, the missing files are downloaded by pack-objects, in one request.
	return history + strings.ReplaceAll(files, "\n?", "\n"), err
}

// ReceivedUnder returns the received commits in the history of commit, if this is the mirror of a partial clone. A pack
// must leave those out, since their history has gaps.
func (r *Repo) ReceivedUnder(ctx context.Context, commit string) ([]string, error) {
	if r.configValue(ctx, mirrorHasGaps) == "" {
		return nil, nil
	}
	return r.git().fields(ctx, "for-each-ref", "--merged="+commit, "--format=%(objectname)", pins+receivedGroup)
}
