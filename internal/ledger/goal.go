package ledger

import (
	"os"

	"github.com/wavedeck/wavedeck/internal/worker"
)

func (d WorkerDir) goalPath(digest string) string { return d.Path("goal-" + digest + ".md") }

// SaveGoal keeps a goal for people to read. The worker has it in its brief, so this copy is safe to lose.
func (d WorkerDir) SaveGoal(goal string) error {
	return os.WriteFile(d.goalPath(worker.DigestOf(goal)), []byte(goal), 0o600)
}

// Goal returns the whole goal of the worker's latest brief, or its title if that is all that was kept.
func (w *Worker) Goal() string {
	goal, err := os.ReadFile(w.goalPath(w.Spec.GoalDigest))
	if err != nil || worker.DigestOf(string(goal)) != w.Spec.GoalDigest {
		return w.Spec.Title
	}
	return string(goal)
}
