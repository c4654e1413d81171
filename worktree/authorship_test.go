package worktree_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
	"github.com/wavedeck/wavedeck/worktree"
)

// Each script runs in a clone, and leaves the word "text" in the file f. "theirs" commits it at the origin, under the
// user's own name, on the branch that it is given.
func TestWhoWroteAText(t *testing.T) {
	const prelude = `set -e
		git clone -q . ../clone; origin=$PWD; cd ../clone
		save() { git add -A; git commit -qm "${1:-save}"; }
		theirs() { (cd "$origin"; git checkout -qB "$1"; echo text >>f; save theirs); git fetch -q; }
		mine() { echo text >>f; save mine; }
	`
	for want, scripts := range map[bool][]string{
		true: {
			"echo text >>f",
			"git rm -q f; git commit -qm gone; echo text >f",
			"mine",
			"echo text >>f; git commit -qa --amend -m again",
			"mine; git commit -q --amend -m again",
			"mine; (cd $origin; touch other; save); git pull -q --rebase",
			"mine; (cd $origin; touch other; save); git pull -q --no-rebase --no-edit",
			"git switch -qc side; mine; git switch -q main; git merge -q --squash side; save",
			"echo text >>f; git stash -q; git stash apply -q",
			"git worktree add -qb side ../side; (cd ../side; mine); git merge -q side",
			"git worktree add -qb side ../side; (cd ../side; mine); git worktree remove ../side; git merge -q side",
			"export GIT_COMMITTER_DATE='2001-01-01 00:00'; git switch -qc side; mine; git push -q origin side; " +
				"(cd $origin; git merge -q --squash side; save squashed); git switch -q main; git pull -q; git branch -qD side",
			"GIT_COMMITTER_DATE='2001-01-01 00:00' mine; theirs main; git reset -q --hard origin/main",
			"echo text >../own; git rm -q f; git commit -qm gone; ln -s ../own f",
		},
		false: {
			"theirs main; cd ..; rm -rf clone; git clone -q $origin clone",
			"theirs main; git pull -q",
			"theirs main; git pull -q; echo more >>f",
			"theirs main; git pull -q; echo more >>f; save",
			"theirs main; git pull -q; git commit -q --amend -m mine",
			"theirs main; git pull -q; git reset -q --soft HEAD~; save",
			"touch other; save; theirs main; git pull -q --no-rebase --no-edit",
			"theirs side; git switch -q side",
			"theirs side; git checkout -q origin/side -- f",
			"theirs side; git merge -q --squash origin/side; save",
			"touch other; save; theirs side; git cherry-pick origin/side",
			"touch other; save; theirs side; git switch -q side; git rebase -q main",
			"theirs side; git format-patch -1 --stdout origin/side | git am -q",
			"(cd $origin; mv f g; echo text >>g; ln -s g f; save); git pull -q",
			"git worktree add -qb wave/a ../worker; (cd ../worker; mine); git merge -q wave/a",
			"git worktree add -qb wave/a ../worker; (cd ../worker; mine); git worktree remove ../worker; git merge -q wave/a",
			"git worktree add -qb side ../worker; (cd ../worker; mine); git merge -q side",
			"git worktree add -qb side ../worker; (cd ../worker; mine); git update-ref refs/wavedeck/pruned/1-a/x side; " +
				"git worktree remove ../worker; git merge -q side",
			"theirs side; git branch -q side origin/side; git merge -q side",
			"git worktree add -qb wave/a ../worker; (cd ../worker; echo text >>f; git stash -q); git stash apply -q",
			"echo text >>f; git add f; c=$(git commit-tree -p HEAD -m work $(git write-tree)); git reset -q --hard; " +
				"GIT_REFLOG_ACTION='wavedeck land' git merge -q --ff-only $c",
		},
	} {
		for _, script := range scripts {
			t.Run("", func(t *testing.T) {
				t.Parallel()
				origin := gittest.New(t, "f", "first\n")
				sh := exec.Command("sh", "-c", prelude+script)
				sh.Dir = origin.Dir
				if out, err := sh.CombinedOutput(); err != nil {
					t.Fatalf("%s: %v\n%s", script, err, out)
				}
				repo, err := worktree.Open(t.Context(), origin.Path("../clone"))
				if err != nil {
					t.Fatal(err)
				}
				a, err := repo.ReadAuthorship(t.Context(), "f", func(path string) bool { return strings.HasSuffix(path, "/worker") })
				if err != nil {
					t.Fatal(err)
				}
				got, err := a.IsUsers(func(version string) bool { return strings.Contains(version, "text") }, true)
				if got != want || err != nil {
					t.Errorf("%s: got %t, %v", script, got, err)
				}
			})
		}
	}
}
