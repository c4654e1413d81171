package describe_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/describe"
	wt "github.com/wavedeck/wavedeck/internal/testkit/workertest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func nothing(*worker.Facts) {}

func plans(w *worker.Facts) {
	wt.Reported(worker.StatusPlanned, "first this")(w)
	w.Reports[len(w.Reports)-1].IsPlan = true
}

func endsTurn(w *worker.Facts) {
	wt.Shows(worker.Idle, "")(w)
	w.Launch.TurnEndedAt = time.Now().Add(time.Second)
}

// randomWorker goes through up to three rounds, each of which ends in any way.
func randomWorker(random *rand.Rand, number int, name string, role wt.Step) *worker.Facts {
	interactive := func(w *worker.Facts) { w.Spec.Interactive = true }
	w := wt.New(number, name, role, oneOf[wt.Step](random, nothing, nothing, interactive))
	for round := range random.IntN(4) {
		if round > 0 {
			wt.Queued(oneOf(random, worker.MessageSend, worker.MessageRework))(w)
		}
		wt.After(w, wt.Working, oneOf(random, nothing, plans, wt.Done, wt.Failed, wt.Blocked, wt.Verified, wt.Rejected, wt.Inconclusive,
			wt.Conflicting, wt.Accepted, wt.Landed, wt.Silent, endsTurn, wt.Shows(worker.AtDialog, "Allow?")))
		if accepted := w.Current().Accepted; accepted != nil && w.Spec.Subject == 0 && random.IntN(2) == 0 {
			w.Pushed = proposal(oneOf(random, worker.ChecksPass, worker.ChecksFail, worker.ChecksPending), wt.Accepted).Pushed
			w.Pushed.Pushes[0].Round, w.Pushed.Pull.State = w.RoundNumber(), oneOf(random, worker.PullOpen, worker.PullOpen, worker.PullClosed)
		}
	}
	if w.Launch == nil {
		return w
	}
	return wt.After(w, oneOf[wt.Step](random, nothing, nothing, wt.Exited, wt.Stopped))
}

func TestEveryWorkerCanBePutIntoWords(t *testing.T) {
	for seed := range uint64(5000) {
		random := rand.New(rand.NewPCG(seed, 1))
		workers := []*worker.Facts{randomWorker(random, 1, "a", nothing)}
		if random.IntN(2) == 0 {
			workers = []*worker.Facts{randomWorker(random, 1, "a", wt.NeedsReview), randomWorker(random, 2, "r", wt.ReviewOf(1))}
		}
		wave, store := worker.NewWave(workers...), wt.Stored(workers[0]).Ledger
		policy := decide.Policy{Jobs: 2, Goal: oneOf(random, decide.ToAccept, decide.ToLand, decide.ToPullRequest), Unattended: random.IntN(2) == 0}
		plan := decide.Decide(decide.Facts{Workers: workers, Wave: wave, Verified: map[int]bool{1: true}}, policy, time.Now())

		reasons := map[int]decide.Reason{}
		for _, reason := range plan.Waiting {
			reasons[reason.Worker.Number] = reason
		}
		onIssue := describe.OnIssue(store, workers[:1], reasons)
		said := []string{onIssue.Status}
		if err := describe.CutShortError(store, plan, "interrupted"); err != nil {
			said = append(said, err.Error())
		}
		var summary describe.WaveSummary
		for _, w := range workers {
			summary.Add(wt.Stored(w), nil, wave)
			said = append(said, describe.Status(w, wave), describe.Next(w, wave), describe.Change(w, wave))
		}
		said = append(said, summary.Text(strings.TrimSpace))
		if slices.ContainsFunc(said, func(words string) bool { return words == "" || strings.Contains(words, "%!") }) {
			t.Fatalf("seed %d: %q", seed, said)
		}
		isReviewedAgain := slices.ContainsFunc(plan.Begin, func(job decide.Job) bool { return job.Action == decide.RerunReview })
		if isReviewedAgain && workers[0].State() == worker.Verified && onIssue.NoticeKey != "" {
			t.Fatalf("seed %d: the issue calls for a person, though the work only waits for its review: %s", seed, onIssue.Status)
		}
	}
}
