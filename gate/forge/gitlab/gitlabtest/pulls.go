package gitlabtest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

func (s *Server) pullRoutes() routes {
	const pull = project + "/merge_requests/{pull}"
	return routes{
		"GET " + project + "/merge_requests":           func(c call) any { return s.list(c, s.pulls, s.pullDoc) },
		"POST " + project + "/merge_requests":          s.openPull,
		"GET " + pull:                                  func(c call) any { return s.fullPullDoc(c.item) },
		"GET " + pull + "/discussions":                 func(c call) any { return c.page(c.discussions()) },
		"POST " + pull + "/notes":                      s.postNote,
		"POST " + pull + "/discussions/{thread}/notes": s.postNote,
		"GET " + pull + "/resource_label_events":       func(c call) any { return c.page(c.labelEvents) },
		"GET " + pull + "/versions":                    func(c call) any { return []object{{"head_commit_sha": c.head, "created_at": c.pushedAt}} },
		"PUT " + pull: func(c call) any {
			s.change(c.item, Self, func(it *Item) {
				it.Title, it.Body = cmp.Or(c.body.Title, it.Title), cmp.Or(c.body.Description, it.Body)
			})
			return s.fullPullDoc(c.item)
		},
		"GET " + pull + "/reviewers": func(c call) any {
			var docs []object
			for _, login := range slices.Sorted(maps.Keys(c.Reviewers)) {
				docs = append(docs, object{"user": userDoc(login), "state": c.Reviewers[login]})
			}
			return c.page(docs)
		},
	}
}

func (s *Server) openPull(c call) any {
	if slices.ContainsFunc(s.pulls, func(it *item) bool { return !it.Closed && it.project == c.project && it.Source == c.body.Source }) {
		return failure{http.StatusConflict, []string{"Another open merge request already exists for this source branch"}}
	}
	if _, err := s.repoOf(c.project).Try("rev-parse", "--verify", "refs/heads/"+c.body.Source); err != nil {
		return failure{http.StatusBadRequest, object{"source_branch": []string{"does not exist"}}}
	}
	it := s.add(&s.pulls, Item{Author: Self, Title: c.body.Title, Body: c.body.Description, Source: c.body.Source, Target: c.body.Target})
	it.project = c.project
	return s.fullPullDoc(s.refreshed(it))
}

// refreshed notices a push to an open merge request's branch.
func (s *Server) refreshed(it *item) *item {
	if it.Source == "" || it.Closed {
		return it
	}
	source := s.repoOf(it.project)
	if head, err := source.Try("rev-parse", "--verify", "refs/heads/"+it.Source); err == nil && head != it.head {
		s.Bare.Git("fetch", "--quiet", source.Dir, fmt.Sprintf("+refs/heads/%s:refs/merge-requests/%d/head", it.Source, it.iid))
		it.head, it.pushedAt, it.Updated = head, time.Now(), time.Now()
		if s.CI != nil {
			s.addPipeline(Pipeline{Commit: head, Ref: it.Source, Jobs: s.CI(head)})
		}
	}
	return it
}

func (s *Server) pullDoc(it *item) object {
	doc := it.sharedDoc("merge_requests")
	_, conflict := s.Bare.Try("merge-tree", "--write-tree", it.Target, it.head)
	maps.Copy(doc, object{
		"sha": it.head, "source_branch": it.Source, "target_branch": it.Target, "source_project_id": it.project,
		"draft": strings.HasPrefix(it.Title, "Draft:"), "has_conflicts": !it.Closed && conflict != nil, "merge_commit_sha": nil,
	})
	if it.mergeCommit != "" {
		doc["merge_commit_sha"], doc["merged_at"] = it.mergeCommit, it.closedAt
	}
	return doc
}

func (s *Server) fullPullDoc(it *item) object {
	doc := s.pullDoc(it)
	doc["head_pipeline"] = nil
	for _, p := range s.pipelines {
		if p.Ref == it.Source || strings.HasPrefix(p.Ref, fmt.Sprintf("refs/merge-requests/%d/", it.iid)) {
			doc["head_pipeline"] = p.doc()
		}
	}
	return doc
}

func (it *item) discussions() (docs []object) {
	for _, n := range it.notes {
		id := cmp.Or(n.Thread, fmt.Sprintf("%040x", n.id))
		if i := slices.IndexFunc(docs, func(doc object) bool { return doc["id"] == id }); i >= 0 {
			earlier, _ := docs[i]["notes"].([]object)
			docs[i]["notes"] = append(earlier, n.doc())
		} else {
			docs = append(docs, object{"id": id, "individual_note": n.Thread == "", "notes": []object{n.doc()}})
		}
	}
	return docs
}

// Resolve marks a thread as resolved.
func (s *Server) Resolve(number int, thread string) {
	defer s.lock()()
	for _, n := range s.pulls[number-1].notes {
		n.Resolved = n.Resolved || n.Thread == thread
	}
}

// Merge merges a merge request with a merge commit, closes the issues that it names after "Closes", and returns that commit.
func (s *Server) Merge(number int) string {
	defer s.lock()()
	it := s.refreshed(s.pulls[number-1])
	tree := s.Bare.Git("merge-tree", "--write-tree", it.Target, it.head)
	it.mergeCommit = s.Bare.Git("commit-tree", "-p", it.Target, "-p", it.head, "-m", "Merge branch", tree)
	s.Bare.Git("update-ref", "refs/heads/"+it.Target, it.mergeCommit)
	shut := func(it *Item) { it.Closed = true }
	s.change(it, Writer, shut)
	for _, issue := range s.issues {
		if regexp.MustCompile(fmt.Sprintf(`Closes #%d\b`, issue.iid)).MatchString(it.Body) {
			s.change(issue, Writer, shut)
		}
	}
	return it.mergeCommit
}
