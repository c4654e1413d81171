package land

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
)

var destinations = map[string]Options{"local": {}, "pushed": pushing()}

func inBackground(t *testing.T, o Options, members ...*member) <-chan error {
	var workers []*ledger.Worker
	for _, w := range members {
		workers = append(workers, w.Load())
	}
	ended := make(chan error, 1)
	go func() {
		_, err := All(t.Context(), workers, o)
		ended <- err
	}()
	return ended
}

func stop(t *testing.T, w *member) error {
	return panes.StopBy(t.Context(), w.Load(), ledger.Coordinator, "")
}

// published lists the workers that have a commit on main, or on a branch of the remote.
func published(x *world, origin *gittest.Repo) string {
	const format = "--format=%(trailers:key=Wavedeck-Worker,valueonly)"
	return strings.Join(strings.Fields(x.User.Git("log", "--reverse", format, "main")+"\n"+origin.Git("log", format, "--all")), " ")
}

func TestAStopEndsTheLandingUnderWayAndNoLaterOne(t *testing.T) {
	t.Parallel()
	for to, o := range destinations {
		for state, prepare := range map[string]func(*testing.T, *member){
			"done":    func(*testing.T, *member) {},
			"stopped": func(t *testing.T, w *member) { equal(t, stop(t, w), nil) },
			"accepted": func(t *testing.T, w *member) {
				w.Verify()
				_, err := Accept(t.Context(), w.WorkerDir, Options{})
				equal(t, err, nil)
			},
		} {
			t.Run(to+" "+state, func(t *testing.T) {
				t.Parallel()
				x := verifytest.New(t)
				origin, pause := withOrigin(t, x), x.Pause()
				w := x.Done("w", checked("true"), "n", "1")
				prepare(t, w)
				slow := o
				slow.Check = []string{pause.Command}
				ended := inBackground(t, slow, w)
				pause.Await(1)
				x.Must(stop(t, w))
				pause.Release(1)
				refused(t, <-ended, "was stopped")
				equal(t, published(x, origin), "")
				equal(t, w.Load().Accepted(), state == "accepted")

				x.Must(landWith(t, w, o))
				equal(t, published(x, origin), "w")
			})
		}
	}
}

func TestABatchGoesOnWithoutAWorkerThatWasStopped(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	origin, pause := withOrigin(t, x), x.Pause()
	spec := checked(pause.Command)
	a, b, c := x.Done("a", spec, "a", "1"), x.Done("b", spec, "b", "1"), x.Done("c", spec, "c", "1")
	ended := inBackground(t, Options{Batch: true}, a, b, c)
	pause.Await(1)
	x.Must(stop(t, b))
	pause.Release(2)
	refused(t, <-ended, `"b" was stopped`)
	equal(t, published(x, origin), "a c")
}

func TestAStopDuringThePushSaysThatItIsTooLate(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	origin, pause := withOrigin(t, x), x.Pause()
	hooks := t.TempDir()
	x.Must(os.WriteFile(hooks+"/pre-receive", []byte("#!/bin/sh\n"+pause.Command+"\n"), 0o700))
	origin.Git("config", "core.hooksPath", hooks)
	w := x.Done("w", checked("true"), "n", "1")
	ended := inBackground(t, pushing(), w)
	pause.Await(1)
	refused(t, stop(t, w), "being published")
	pause.Release(1)
	x.Must(<-ended)
	x.Must(stop(t, w))
}

func rivals(x *world, check string) (a, b *member) {
	spec := checked(check)
	spec.Group = worker.Group{Name: "job", First: 1}
	return x.Done("job-1", spec, "a", "1"), x.Done("job-2", spec, "b", "1")
}

func TestOneRivalIsPublishedWhateverTheDestinations(t *testing.T) {
	t.Parallel()
	for firstTo, first := range destinations {
		for secondTo, second := range destinations {
			t.Run(firstTo+" and then "+secondTo, func(t *testing.T) {
				t.Parallel()
				x := verifytest.New(t)
				origin := withOrigin(t, x)
				a, b := rivals(x, "true")
				x.Must(landWith(t, a, first))
				x.Must(stop(t, a))
				equal(t, errors.Is(landWith(t, b, second), worker.ErrRivalTaken), true)
				equal(t, published(x, origin), "job-1")
			})
			t.Run(firstTo+" beside "+secondTo, func(t *testing.T) {
				t.Parallel()
				x := verifytest.New(t)
				origin, pause := withOrigin(t, x), x.Pause()
				a, b := rivals(x, pause.Command)
				aEnded, bEnded := inBackground(t, first, a), inBackground(t, second, b)
				pause.Await(2)
				pause.Release(3)
				equal(t, errors.Is(errors.Join(<-aEnded, <-bEnded), worker.ErrRivalTaken), true)
				equal(t, len(strings.Fields(published(x, origin))), 1)
			})
		}
	}
}

// A run pushes a worker again after a kill, or a comment. That verifies it on a newer base, and may push nothing.
func TestAPublishedCommitKeepsItsVerdict(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	origin := withOrigin(t, x)
	w := x.Done("w", checked("true"), "n", "1")
	o := pushing()
	o.OnlyIfChanged = true
	x.Must(landWith(t, w, o))
	head, first := origin.Git("rev-parse", "wave/w"), w.Load().Verdict()
	x.User.Commit("Move the base", "other", "1")
	x.User.Git("push", "-q", "origin", "main")
	x.Must(landWith(t, w, o))

	now := w.Load()
	equal(t, origin.Git("rev-parse", "wave/w"), head)
	equal(t, now.Verdict().Merged == first.Merged, false) // the round's verdict has been replaced
	equal(t, now.PublishedOn[head].Merged, origin.Git("rev-parse", head+"^{tree}"))
	equal(t, now.PublishedOn[head].Result, worker.Pass)
	equal(t, now.Pushed.LastPush().Verdict, first.Key)

	x.Must(land(t, w))
	equal(t, w.Load().PublishedOn[x.User.Git("rev-parse", "main")].Merged, x.User.Git("rev-parse", "main^{tree}"))
	equal(t, w.Load().PublishedOn[head].Key, first.Key)
}

func TestABatchGoesWhereItIsSent(t *testing.T) {
	t.Parallel()
	b := newBatch(t)
	origin := withOrigin(t, b.world)
	b.add("a", "a", "1")
	b.add("b", "b", "1")
	o := pushing()
	o.Batch = true
	_, err := All(t.Context(), b.workers, o)
	b.Must(err)
	equal(t, b.landed(), "")
	equal(t, len(strings.Fields(published(b.world, origin))), 2)

	b.User.Git("branch", "other")
	workers, err := All(t.Context(), b.workers, Options{Batch: true, Onto: "other"})
	b.Must(err)
	equal(t, b.landed(), "")
	equal(t, log(b.world, "other"), "Start, Do a, Do b")
	equal(t, workers[0].State(), worker.Landed)
}
