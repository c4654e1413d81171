package decide

import (
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

const (
	// maxTries is how often a run that is not patient tries a job.
	maxTries = 3
	// The wait after a job has failed doubles from firstRetry to longestRetry.
	firstRetry, longestRetry = time.Second, 2 * time.Minute
)

// FailuresInARow counts the tries of an action that have failed since began, on the work as it now is.
func FailuresInARow(w *worker.Facts, action Action, began time.Time) int {
	f := w.Failure()
	if f == nil || f.Action != string(action) || f.At.Before(began) {
		return 0
	}
	return f.Count
}

// failureOf returns the failure that counts against an action, or nil.
func (d *decision) failureOf(w *worker.Facts, action Action) *worker.Failure {
	mayBeOfDisk := w.LastFailure != nil && !d.FullDisk.Lasts && w.LastFailure.At.Before(d.FullDisk.Until)
	if mayBeOfDisk || FailuresInARow(w, action, d.Began) == 0 {
		return nil
	}
	return w.LastFailure
}

// afterFailure holds back a job that has failed. It is tried again, with a growing delay, unless the failure is final.
// A patient run never gives up. But it does not stay only for a failure that needs a person.
func (d *decision) afterFailure(w *worker.Facts, action Action) (why Reason, isHeld bool) {
	f := d.failureOf(w, action)
	if f == nil {
		return Reason{}, false
	}
	hasTriesLeft := f.Count < maxTries || f.Unreachable
	if f.Final || (!hasTriesLeft && !d.IsPatient()) {
		return Reason{Cause: JobFailed}, true
	}
	retryAt := f.At.Add(max(doubled(firstRetry, f.Count-1, longestRetry), f.RetryAfter))
	if f.Unreachable {
		retryAt = f.At.Add(f.RetryAfter)
	}
	wayMayBeClear := action == Land && d.IsPatient() && f.RetryAfter == 0 && d.hasLandedSince(f.At)
	if wayMayBeClear || !d.now.Before(retryAt) {
		return Reason{}, false
	}
	return Reason{Cause: JobFailed, Passes: hasTriesLeft || !f.NeedsPerson(), Until: retryAt}, true
}

func (d *decision) hasLandedSince(t time.Time) bool {
	return slices.ContainsFunc(d.Workers, func(w *worker.Facts) bool {
		landing := w.LastLanding()
		return landing != nil && landing.At.After(t) && !landing.At.After(d.now)
	})
}

// doubled returns first, doubled so many times, and at most longest.
func doubled(first time.Duration, times int, longest time.Duration) time.Duration {
	for ; times > 0 && first < longest; times-- {
		first *= 2
	}
	return min(first, longest)
}
