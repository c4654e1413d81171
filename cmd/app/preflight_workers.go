package app

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
)

// checkDrafts pre-flights the drafts. Most waves are checked without reading the workers that are over.
func (d *dispatch) checkDrafts(ctx context.Context) (briefs.Result, error) {
	list, isPlain := d.listForDrafts, !d.Adopt && d.Pane == "" && len(d.Issues) == 0
	if isPlain {
		list = d.Ledger.ListActive
	}
	result, isPartial, err := d.checkAgainst(ctx, list, isPlain)
	namesOthers := slices.ContainsFunc(result.Briefs, func(b briefs.Brief) bool { return len(b.After) > 0 })
	if err == nil && isPartial && (result.Err() != nil || (isPlain && namesOthers)) {
		result, _, err = d.checkAgainst(ctx, d.Ledger.List, false)
	}
	return result, cmp.Or(err, d.gitErr, result.Err())
}

type lister = func() ([]*ledger.Worker, error)

// listForDrafts reads the workers that are not pruned, and the pruned ones that had the goal of a draft.
func (d *dispatch) listForDrafts() ([]*ledger.Worker, error) {
	workers, err := d.Ledger.ListUnpruned()
	if err != nil || !d.Adopt {
		return workers, err
	}
	pruned, err := d.Ledger.ListPruned(briefs.GoalKeys(d.drafts)...)
	return append(pruned, workers...), err
}

// checkAgainst pre-flights the drafts against the listed workers. With keepsNames, the names of the others count as taken.
func (d *dispatch) checkAgainst(ctx context.Context, list lister, keepsNames bool) (_ briefs.Result, isPartial bool, _ error) {
	dirs, err := d.Ledger.WorkerDirs()
	if err != nil {
		return briefs.Result{}, false, err
	}
	// Most briefs have the default base. Git finds it while the workers are read.
	var resolving sync.WaitGroup
	resolving.Go(func() { _, _ = d.checkBase(ctx, "") }) // a brief that needs it gets the error
	workers, err := list()
	resolving.Wait()
	if err != nil {
		return briefs.Result{}, false, err
	}
	state := d.repoState(ctx, dirs, workers, keepsNames)
	state.Pane, state.Again = d.Pane, d.Again || !d.Adopt
	for i := range state.Workers {
		state.Workers[i].Adopt = state.Workers[i].Adopt && d.Adopt
	}
	if !state.Again {
		d.addFinished(&state, dirs, workers)
	}
	return briefs.Preflight(d.drafts, state), len(workers) < len(dirs), nil
}

// addFinished describes the pruned workers whose briefs are done. A rival's is done once any of its group has done it.
func (d *dispatch) addFinished(state *briefs.RepoState, dirs []ledger.WorkerDir, workers []*ledger.Worker) {
	newest, doneGroups := map[string]int{}, map[worker.Group]bool{}
	for _, dir := range dirs {
		newest[dir.Name] = dir.Number
	}
	for _, w := range workers {
		if w.InGroup() && w.DidItsBrief() {
			doneGroups[w.Spec.Group] = true
		}
	}
	// Those that did it themselves come first, so that a dependant of a renamed brief is after one of them.
	for _, didItself := range []bool{true, false} {
		for _, w := range workers {
			if !w.Pruned() || w.Spec.Subject != 0 || w.DidItsBrief() != didItself || (!didItself && !doneGroups[w.Spec.Group]) {
				continue
			}
			finished := d.existing(w, nil, false)
			finished.Adopt, finished.Pruned, finished.Stopped, finished.After = true, true, false, nil
			finished.LostName = newest[w.Name] != w.Number
			state.Workers = append(state.Workers, finished)
		}
	}
}

// skipWorkersFiles drops the briefs of a folder that are as a worker landed them, such as its notes. Nobody asked for
// that work, unless the worker's owns names the folder. A brief that stands for a worker is no new work, and stays.
func (d *dispatch) skipWorkersFiles(ctx context.Context, adopted map[string]bool) (hasDropped bool) {
	var files []string
	for _, draft := range d.drafts {
		if d.Adopt && draft.IsFromFolder() && !adopted[draft.File] {
			files = append(files, draft.File)
		}
	}
	if len(files) == 0 || d.Repo.Here == "" {
		return false
	}
	dirs, _ := d.Ledger.WorkerDirs() // pre-flight has reported the error
	if len(dirs) == 0 {
		return false
	}
	first := dirs[0].Load()
	committed, err := d.Repo.LastCommitsOf(ctx, files, first.CreatedAt.Add(-24*time.Hour))
	if err != nil {
		d.gitErr = err
		return true
	}
	for _, file := range committed {
		name := changes.WorkerNamedIn(file.Message)
		if name == "" {
			continue
		}
		if w, err := d.Ledger.Find(name); err == nil && namesFolder(w.Spec.Owns, path.Dir(file.Path)) {
			continue
		}
		d.Notify.Progressf("skipping %s: worker %s wrote it; name the file to run it", text.Escape(file.Given), text.Quote(name))
		d.drafts = slices.DeleteFunc(d.drafts, func(draft *briefs.Draft) bool { return draft.File == file.Given })
		hasDropped = true
	}
	return hasDropped
}

func namesFolder(globs []string, folder string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return strings.HasPrefix(path.Clean(glob)+"/", folder+"/") })
}
