package land

import (
	"testing"

	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func landOnto(t *testing.T, w *member, branch string) error {
	_, err := Land(t.Context(), w.WorkerDir, Options{Onto: branch})
	return err
}

// onTopic makes a worker whose base is the branch "topic", and leaves the user on main.
func onTopic(t *testing.T) (*world, *member) {
	x := verifytest.New(t)
	x.User.Git("switch", "-qc", "topic")
	x.User.Commit("Topic", "topic.txt", "1\n")
	spec := checked("true")
	spec.BaseBranch = "topic"
	w := x.Done("w", spec, "own.txt", "own\n")
	x.User.Commit("More topic", "topic.txt", "2\n")
	w.Tree.Git("merge", "-q", "topic")
	x.User.Git("switch", "-q", "main")
	return x, w
}

func TestWorkWhoseBaseWasSquashedAndDeletedLandsOntoAnother(t *testing.T) {
	t.Parallel()
	x, w := onTopic(t)
	x.User.Git("merge", "-q", "--squash", "topic")
	x.User.Commit("Topic, squashed")
	x.User.Git("branch", "-qD", "topic")
	refused(t, land(t, w), "wavedeck land w --onto BRANCH")
	x.Must(landOnto(t, w, "main"))
	equal(t, x.User.Git("show", "--format=", "--name-status"), "A\town.txt")
}

func TestDependantsFollowToTheNewBase(t *testing.T) {
	t.Parallel()
	x, w := onTopic(t)
	dependant := x.File("next", worker.Spec{After: []int{w.Number}, BaseBranch: "topic"})
	unrelated := x.File("other", worker.Spec{BaseBranch: "topic"})
	x.User.Git("merge", "-q", "topic")
	x.Must(landOnto(t, w, "main"))
	equal(t, dependant.Load().Spec.BaseBranch, "main")
	equal(t, unrelated.Load().Spec.BaseBranch, "topic")
}

func TestOntoRefusesWhatIsNoLocalBranch(t *testing.T) {
	t.Parallel()
	x, w := onTopic(t)
	x.User.Git("tag", "v1")
	refused(t, landOnto(t, w, "v1"), "not a local branch")
	refused(t, landOnto(t, w, "nowhere"), "not a branch")
	refused(t, landOnto(t, w, "wave/w"), "own branch")
	equal(t, w.Load().Spec.BaseBranch, "topic")
}
