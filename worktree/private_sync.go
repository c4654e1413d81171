package worktree

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/sandbox"
)

// syncAction marks the entries that SyncPrivateGit writes in the private reflog.
const syncAction = "wavedeck: moved outside the sandbox"

// syncTimeout bounds one sync. A sandbox can make its own git hang.
const syncTimeout = 2 * time.Minute

// SyncPrivateGit brings the commits, the HEAD and the index of a sandboxed checkout out of its sandbox. If only git
// outside has moved HEAD, it takes them in instead. It does nothing for another checkout, or in a read-only view.
func (r *Repo) SyncPrivateGit(ctx context.Context, path string) error {
	return r.changeCheckout(ctx, path, func() error { return nil })
}

// changeCheckout lets change move the HEAD or the index of a checkout, and then syncs. No other sync runs
// meanwhile: one that met the change half done would put the sandbox's HEAD and index back in its place.
func (r *Repo) changeCheckout(ctx context.Context, path string, change func() error) error {
	p, isMade := r.privateGitOf(path)
	if !isMade || r.IsReadOnly() {
		return change()
	}
	lock, err := os.OpenFile(p.file("lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	changeErr := change()
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	if err := p.sync(ctx); err != nil {
		return cmp.Or(changeErr, sandbox.Try(ctx), fmt.Errorf("reading the sandbox's git folder: %w", err))
	}
	return changeErr
}

// ShareRef makes a ref inside the sandbox of the checkout at path point to commit.
func (r *Repo) ShareRef(ctx context.Context, path, ref, commit string) error {
	p, isMade := r.privateGitOf(path)
	if !isMade {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	inside, err := p.inside(ctx)
	if err == nil {
		_, err = inside.run(ctx, "update-ref", "--no-deref", ref, commit)
	}
	return err
}

// HeadMoves returns a text that changes whenever a sandboxed checkout's HEAD moves, inside or outside. It runs no git.
func (r *Repo) HeadMoves(path string) (stamp string) {
	p, _ := r.privateGitOf(path)
	for _, file := range []string{
		filepath.Join(p.dir(), p.ownAdmin(), "logs", "HEAD"),
		filepath.Join(p.admin, "logs", "HEAD"),
		filepath.Join(p.admin, "reftable", "tables.list"),
	} {
		if info, err := os.Lstat(file); err == nil {
			stamp += fmt.Sprintln(info.Size(), info.ModTime())
		}
	}
	return stamp
}

// A move is one entry of the private reflog.
type move struct{ commit, date, message string }

// privateHead is what the sandbox has done since the last sync.
type privateHead struct {
	commit   string // "" on a branch that has no commits
	onBranch bool   // HEAD is on the checkout's own branch
	tip      string // of that branch, or ""
	moves    []move
	reflog   []byte
}

func (p privateGit) sync(ctx context.Context) error {
	var state syncState
	stored, err := os.ReadFile(p.file(stateFile))
	if err := errors.Join(err, json.Unmarshal(stored, &state)); err != nil {
		return err
	}
	inside, err := p.inside(ctx)
	if err != nil {
		return err
	}
	outside := p.repo.at(p.admin)
	private, err := p.readHead(ctx, inside, state)
	if err != nil {
		return err
	}
	if err := p.bringLFSOut(ctx); err != nil {
		return err
	}
	real, err := p.repo.readHead(ctx, p.admin)
	if err != nil {
		return err
	}
	sandboxIsStill := len(private.moves) == 0 && private.commit == state.Head
	if sandboxIsStill && real.commit != state.Head && real.commit != "" {
		state.Head, err = real.commit, takeHeadIn(ctx, outside, inside, real, state.Branch)
	} else {
		state.Head, err = cmp.Or(private.commit, state.Head), bringHeadOut(ctx, inside, outside, private, real, state)
	}
	if err != nil {
		return err
	}
	state.Reflog = private.reflog
	return state.save(p.file(stateFile))
}

// readHead reads again if HEAD moved meanwhile. A commit that came out before its entry in the reflog would count as
// someone else's, since git outside logs no move to the commit that a detached HEAD is already at.
func (p privateGit) readHead(ctx context.Context, inside git, state syncState) (head privateHead, err error) {
	reflog, err := p.read("logs/HEAD")
	for err == nil {
		before := reflog
		if head, err = p.readHeadWith(ctx, inside, state, before); err != nil {
			break
		}
		if reflog, err = p.read("logs/HEAD"); bytes.Equal(reflog, before) {
			break
		}
	}
	return head, err
}

func (p privateGit) readHeadWith(ctx context.Context, inside git, state syncState, reflog []byte) (head privateHead, err error) {
	head.reflog = reflog[:bytes.LastIndexByte(reflog, '\n')+1]
	headFile, err := p.read("HEAD")
	if err != nil {
		return head, err
	}
	head.onBranch = string(headFile) == "ref: "+heads+state.Branch+"\n"
	names := []string{"HEAD", heads + state.Branch}
	var moves []move
	for line := range strings.Lines(string(bytes.TrimPrefix(head.reflog, state.Reflog))) {
		facts, message, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t") // "OLD NEW NAME <EMAIL> TIME ZONE"
		if fields := strings.Fields(facts); len(fields) > 4 && isObjectID(fields[1]) && message != syncAction {
			moves = append(moves, move{fields[1], "@" + strings.Join(fields[len(fields)-2:], " "), message})
			names = append(names, fields[1])
		}
	}
	out, err := inside.input(strings.Join(names, "\n")+"\n").run(ctx, "cat-file", "--batch-check=%(objectname) %(objecttype)")
	if err != nil {
		return head, err
	}
	commits := make([]string, len(names))
	for i, line := range strings.SplitN(out, "\n", len(names)) {
		if id, isCommit := strings.CutSuffix(strings.TrimSpace(line), " commit"); isCommit && isObjectID(id) {
			commits[i] = id
		}
	}
	head.commit, head.tip = commits[0], commits[1]
	for i, m := range moves {
		if commits[2+i] != "" {
			head.moves = append(head.moves, m)
		}
	}
	return head, nil
}

// read returns a file of the private admin folder, or nothing if that is absent.
func (p privateGit) read(name string) ([]byte, error) {
	const maxSize = 16 << 20
	file, err := sandbox.OpenFile(p.dir(), filepath.Join(p.ownAdmin(), name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxSize))
}

func takeHeadIn(ctx context.Context, outside, inside git, real headState, branch string) error {
	difference, err := compareIndexes(ctx, outside, inside)
	if err == nil {
		err = difference.apply(ctx, inside)
	}
	if err == nil && !real.detached && branch != "" {
		_, err = inside.run(ctx, "symbolic-ref", "HEAD", heads+branch)
	}
	if err == nil {
		_, err = inside.run(ctx, "update-ref", "-m", syncAction, "HEAD", real.commit)
	}
	return err
}

// bringHeadOut repeats each move of HEAD, because the reflog is how wavedeck tells a worker's own commits from others'.
// The sandbox's other branches stay private: HEAD on one of those is detached outside.
func bringHeadOut(ctx context.Context, inside, outside git, private privateHead, real headState, state syncState) error {
	difference, err := compareIndexes(ctx, inside, outside)
	if err != nil {
		return err
	}
	moves, last := private.moves, real.commit
	if len(moves) > 0 {
		last = moves[len(moves)-1].commit
	}
	if private.commit != "" && private.commit != last {
		moves = append(moves, move{commit: private.commit, message: "reset: moving to " + private.commit})
	}
	wanted := append(difference.blobs, private.tip)
	for _, m := range moves {
		wanted = append(wanted, m.commit)
	}
	wanted = slices.DeleteFunc(wanted, func(id string) bool { return id == "" || id == state.Head })
	if err := copyObjects(ctx, inside, outside, wanted, state.Head); err != nil {
		return err
	}
	if private.onBranch && real.detached {
		if _, err := outside.run(ctx, "symbolic-ref", "HEAD", heads+state.Branch); err != nil {
			return err
		}
	}
	for _, m := range moves {
		args := []string{"update-ref", "-m", cmp.Or(m.message, "reset: moving to "+m.commit), "HEAD", m.commit}
		if !private.onBranch {
			args = slices.Insert(args, 1, "--no-deref")
		}
		if _, err := outside.with("GIT_COMMITTER_DATE="+m.date).run(ctx, args...); err != nil {
			return err
		}
	}
	if !private.onBranch && private.tip != "" {
		if _, err := outside.run(ctx, "update-ref", "-m", "branch: Reset to "+private.tip, heads+state.Branch, private.tip); err != nil {
			return err
		}
	}
	return difference.apply(ctx, outside)
}

// copyObjects brings out the wanted objects and all that they need. Git outside works out each object's id for itself,
// and refuses one that is malformed.
func copyObjects(ctx context.Context, inside, outside git, wanted []string, known string) error {
	if len(wanted) == 0 {
		return nil
	}
	return withTempFile(func(pack *os.File) error {
		inside.stdoutFile, outside.stdinFile = pack, pack
		revisions := strings.Join(wanted, "\n") + "\n^" + known + "\n"
		_, err := inside.input(revisions).run(ctx, "pack-objects", "--quiet", "--revs", "--local", "--missing=allow-any", "--stdout")
		if err == nil {
			_, err = pack.Seek(0, io.SeekStart)
		}
		if err == nil {
			_, err = outside.run(ctx, "unpack-objects", "-q", "--strict")
		}
		return err
	})
}

// An indexDifference makes one index like another.
type indexDifference struct {
	records []string // for "git update-index --index-info"
	skipped []string // the paths among them that are outside a sparse checkout
	blobs   []string
}

// compareIndexes leaves out a submodule that only from has. Git would look into that folder, and obey its config.
func compareIndexes(ctx context.Context, from, to git) (d indexDifference, err error) {
	want, err := readIndexEntries(ctx, from)
	if err != nil {
		return d, err
	}
	have, err := readIndexEntries(ctx, to)
	if err != nil {
		return d, err
	}
	for path, entries := range have {
		if !slices.Equal(entries, want[path]) {
			noObject := strings.Repeat("0", len(entries[0].id))
			d.records = append(d.records, "0 "+noObject+"\t"+path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(want)) {
		if slices.Equal(want[path], have[path]) {
			continue
		}
		wasSubmodule := len(have[path]) > 0 && have[path][0].mode == gitlink
		for _, entry := range want[path] {
			if entry.mode != gitlink {
				d.blobs = append(d.blobs, entry.id)
			} else if from.confined != nil && !wasSubmodule {
				continue
			}
			d.records = append(d.records, fmt.Sprintf("%s %s %s\t%s", entry.mode, entry.id, entry.stage, path))
			if entry.skipped {
				d.skipped = append(d.skipped, path)
			}
		}
	}
	return d, nil
}

func (d indexDifference) apply(ctx context.Context, g git) (err error) {
	if len(d.records) > 0 {
		_, err = g.input(joinNUL(d.records)).run(ctx, "update-index", "-z", "--index-info")
	}
	if err == nil && len(d.skipped) > 0 {
		_, err = g.input(joinNUL(d.skipped)).run(ctx, "update-index", "-z", "--skip-worktree", "--stdin")
	}
	return err
}

type indexEntry struct {
	mode, id, stage string
	skipped         bool
}

func readIndexEntries(ctx context.Context, g git) (map[string][]indexEntry, error) {
	records, err := g.list(ctx, "ls-files", "-z", "-t", "--stage")
	entries := make(map[string][]indexEntry, len(records))
	for _, record := range records {
		facts, path, _ := strings.Cut(record, "\t") // "TAG MODE ID STAGE"
		if f := strings.Fields(facts); len(f) == 4 && isObjectID(f[2]) {
			entries[path] = append(entries[path], indexEntry{f[1], f[2], f[3], f[0] == "S"})
		}
	}
	return entries, err
}
