package worktree

import (
	"context"
	"slices"
	"strings"
)

// Origin is what a worktree's own commits were made on.
type Origin struct {
	// Commit holds what the worktree's history has of other people's work. It is "" if there is no such history.
	Commit string
	// Foreign lists the commits in that history which are neither the worktree's own, nor in its start or its base.
	Foreign []string
}

type graphCommit struct {
	parents []string
	// identity is the author, the author's date and the subject, which a rebase keeps.
	identity string
}

// commitGraph reads the commits that rev-list finds for revs, by their ids.
func (r *Repo) commitGraph(ctx context.Context, revs []string) (map[string]graphCommit, error) {
	out, err := r.git().input(strings.Join(revs, "\n")+"\n").
		run(ctx, "rev-list", "--ignore-missing", "--no-commit-header", "--format=%H %P%x00%at %ae %s", "--stdin")
	graph := map[string]graphCommit{}
	for line := range strings.Lines(out) {
		history, identity, _ := strings.Cut(line, "\x00")
		ids := strings.Fields(history)
		graph[ids[0]] = graphCommit{parents: ids[1:], identity: identity}
	}
	return graph, err
}

// originSearch walks back from a worktree's HEAD through its own commits.
type originSearch struct {
	*History
	recent    map[string]graphCommit // the history of HEAD that neither the start nor the base has
	originals map[string]string      // other people's commits that a rebase may have copied, by identity
	seen      map[string]bool
	found     []string
	foreign   []string
}

// Origin finds what the own commits that lead to head were made on. The worktree began on the commit start, and its base
// is at tip. Merging, rebasing and switching all change the answer, so that other people's commits are never part of
// the difference between it and head.
func (h *History) Origin(ctx context.Context, head, start, tip string) (Origin, error) {
	if head == "" || head == start {
		return Origin{Commit: head}, nil
	}
	recent, err := h.repo.commitGraph(ctx, []string{head, "^" + start, "^" + tip})
	if err != nil {
		return Origin{}, err
	}
	search := originSearch{History: h, recent: recent, seen: map[string]bool{}}
	if search.originals, err = h.replayable(ctx, recent, start, tip); err != nil {
		return Origin{}, err
	}
	search.visit(head)
	commit, err := h.repo.combine(ctx, search.found, start)
	return Origin{Commit: commit, Foreign: search.foreign}, err
}

// replayable lists, by identity, other people's commits that the worktree has held and the base lacks. A rebase onto
// the base copies them along with the worktree's own.
func (h *History) replayable(ctx context.Context, recent map[string]graphCommit, start, tip string) (map[string]string, error) {
	rebased := false
	for id := range recent {
		rebased = rebased || h.madeHere[id] == replayed
	}
	if !rebased {
		return nil, nil
	}
	graph, err := h.repo.commitGraph(ctx, append(h.foreignCommits(start), "^"+tip))
	originals := map[string]string{}
	for id, commit := range graph {
		if _, own := h.madeHere[id]; !own {
			originals[commit.identity] = id
		}
	}
	return originals, err
}

// foreignCommits lists start, and the commits that the worktree has moved to or merged without making them.
func (h *History) foreignCommits(start string) []string {
	commits := []string{start}
	for id := range h.arrived {
		if h.isForeign(id) && id != start {
			commits = append(commits, id)
		}
	}
	slices.Sort(commits[1:])
	return commits
}

func (s *originSearch) visit(id string) {
	if s.seen[id] {
		return
	}
	s.seen[id] = true
	commit, isRecent := s.recent[id]
	switch {
	case !isRecent:
		s.found = append(s.found, id)
	case s.isForeign(id):
		s.found = append(s.found, id)
		s.foreign = append(s.foreign, id)
	case s.isCopy(id):
		s.found = append(s.found, id)
		s.foreign = append(s.foreign, s.originals[commit.identity])
	case s.amended[id] != "":
		s.visit(s.amended[id])
	default:
		for _, parent := range commit.parents {
			s.visit(parent)
		}
	}
}

// isCopy reports whether a rebase copied the commit from someone else's, with no own commit under it.
func (s *originSearch) isCopy(id string) bool {
	commit := s.recent[id]
	if s.madeHere[id] != replayed || s.originals[commit.identity] == "" || len(commit.parents) != 1 {
		return false
	}
	parent := commit.parents[0]
	_, isRecent := s.recent[parent]
	return !isRecent || s.isForeign(parent) || s.isCopy(parent)
}

// combine returns one commit that holds all of the given ones. Of two that conflict, start gives way: the worker has
// taken in a newer version of it.
func (r *Repo) combine(ctx context.Context, commits []string, start string) (string, error) {
	if len(commits) == 0 {
		return "", nil
	}
	if len(commits) > 1 {
		independent, err := r.git().fields(ctx, append([]string{"merge-base", "--independent"}, commits...)...)
		if err != nil {
			return "", err
		}
		commits = independent
	}
	if i := slices.Index(commits, start); i >= 0 {
		commits = append(slices.Delete(commits, i, i+1), start)
	}
	combined := commits[0]
	for _, commit := range commits[1:] {
		tree, err := r.mergeTree(ctx, combined, commit)
		if IsConflict(err) {
			continue
		}
		if err != nil {
			return "", err
		}
		if combined, err = r.Commit(ctx, tree, "Origin", combined, commit); err != nil {
			return "", err
		}
	}
	return combined, nil
}

// Strays returns those of an origin's foreign commits that never belonged to the base. A commit belongs to it if start,
// the base's upstream or its reflog has the commit, or if onto has its change.
func (h *History) Strays(ctx context.Context, foreign []string, start, baseRef, onto string) ([]string, error) {
	if len(foreign) == 0 {
		return nil, nil
	}
	former, err := h.repo.formerTips(ctx, baseRef)
	if err != nil {
		return nil, err
	}
	revs := slices.Concat(foreign, []string{"^" + start})
	for _, tip := range former {
		// The user may have merged this worktree's commits by hand, and undone that.
		if _, own := h.madeHere[tip]; !own {
			revs = append(revs, "^"+tip)
		}
	}
	outside, err := h.repo.commitGraph(ctx, revs)
	if err != nil {
		return nil, err
	}
	var strays []string
	for _, commit := range foreign {
		if _, isOutside := outside[commit]; !isOutside {
			continue
		}
		shared, err := h.repo.MergeBase(ctx, commit, onto)
		if err != nil {
			return nil, err
		}
		merged := false
		if shared != "" {
			if merged, err = h.repo.ContainsChange(ctx, onto, shared, shared, commit); err != nil {
				return nil, err
			}
		}
		if !merged {
			strays = append(strays, commit)
		}
	}
	return strays, nil
}

// formerTips lists the commits that a ref has been at, and its upstream.
func (r *Repo) formerTips(ctx context.Context, ref string) ([]string, error) {
	if !strings.HasPrefix(ref, "refs/") {
		return nil, nil
	}
	upstream, err := r.git().line(ctx, "for-each-ref", "--format=%(upstream)", ref)
	if err != nil {
		return nil, err
	}
	reflog, err := r.git().run(ctx, "rev-list", "--walk-reflogs", "--ignore-missing", "--max-count=1000", ref, "--")
	return strings.Fields(upstream + "\n" + reflog), err
}
