package run

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// briefFiles is the source of the briefs in the run's files and folders.
func briefFiles(o Options) source {
	if !o.Watch {
		return source{take: func(ctx context.Context, a *app.App) ([]*ledger.Worker, error) {
			return a.Dispatch(ctx, o.dispatchOptions())
		}}
	}
	f := &watchedFiles{options: o.dispatchOptions()}
	return source{name: "briefs", interval: time.Second, take: f.take, forgetRefusals: func() { f.tried = nil }}
}

// watchedFiles dispatches each version of a brief's file once.
type watchedFiles struct {
	options app.DispatchOptions
	// These map a file to its version: as of the last look, as of the last dispatch, and when it got its worker.
	seen, tried, taken map[string]string
	lastErr            error
}

func (f *watchedFiles) take(ctx context.Context, a *app.App) ([]*ledger.Worker, error) {
	now, isFirst := briefs.Versions(f.options.Paths), f.seen == nil
	mayBeHalfWritten := !maps.Equal(now, f.seen)
	f.seen = now
	if isFirst {
		f.tried = now
		workers, err := f.dispatchFirst(ctx, a, now)
		if err != nil {
			f.seen = nil
		}
		return workers, err
	}
	if mayBeHalfWritten || (maps.Equal(now, f.tried) && !land.StopsSync(f.lastErr)) {
		return nil, f.lastErr
	}
	f.tried = now
	workers, err := f.dispatchNew(ctx, a, now)
	f.lastErr = err
	return workers, err
}

// dispatchFirst ends the run only for a mistake that is not in one brief, such as a bad flag.
func (f *watchedFiles) dispatchFirst(ctx context.Context, a *app.App, now map[string]string) ([]*ledger.Worker, error) {
	f.taken = map[string]string{}
	workers, err := a.Dispatch(ctx, f.options)
	if err == nil || errors.Is(err, briefs.ErrNoBriefs) { // they may come later
		maps.Copy(f.taken, now)
		return workers, nil
	}
	refused, isRefusal := errors.AsType[*briefs.PreflightError](err)
	if !isRefusal || slices.ContainsFunc(refused.Problems, func(p briefs.Problem) bool { return now[p.File] == "" }) {
		return workers, err
	}
	workers, f.lastErr = f.dispatchNew(ctx, a, now)
	return workers, nil
}

// dispatchNew dispatches the files that have no worker yet. A brief that is refused does not keep back the others.
func (f *watchedFiles) dispatchNew(ctx context.Context, a *app.App, now map[string]string) ([]*ledger.Worker, error) {
	o := f.options
	o.Only = slices.DeleteFunc(slices.Sorted(maps.Keys(now)), func(file string) bool { return f.taken[file] == now[file] })
	o.Paths = slices.DeleteFunc(slices.Clone(o.Paths), func(path string) bool { return path == "-" })
	var refusals []error
	for len(o.Only) > 0 {
		workers, err := a.Dispatch(ctx, o)
		if err == nil || errors.Is(err, briefs.ErrNoBriefs) {
			for _, file := range o.Only {
				f.taken[file] = now[file]
			}
			return workers, errors.Join(refusals...)
		}
		refusals = append(refusals, err)
		refused, _ := errors.AsType[*briefs.PreflightError](err)
		rest := slices.DeleteFunc(slices.Clone(o.Only), func(file string) bool { return refused != nil && refused.Names(file) })
		if len(rest) == len(o.Only) {
			return workers, errors.Join(refusals...)
		}
		o.Only = rest
	}
	return nil, errors.Join(refusals...)
}
