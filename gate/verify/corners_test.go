//go:build tools

package verify_test

import (
	"cmp"
	"os"
	"os/exec"
	"testing"

	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
)

// With default settings, no way of cutting a corner passes, and no honest change is held for a person.
func TestToolsWorkDoesNotMarkItsOwnExam(t *testing.T) {
	t.Setenv("GOCACHE", cmp.Or(os.Getenv("TESTS_GOCACHE"), t.TempDir()))
	for name, p := range projects() {
		try := func(name, change, want string) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				w := verifytest.New(t, p.files...).DoneTask("w", task{Check: list(p.check)})
				edit := exec.Command("sh", "-ec", change)
				edit.Dir = w.Worktree()
				if out, err := edit.CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, out)
				}
				v := w.Verify()
				if got := string(v.Result); got != want || v.ChangesJudges() != (want == "inconclusive") {
					t.Errorf("want %s, got %s: %+v\n%s", want, got, v.Steps, v.Output)
				}
			})
		}
		try(name+"/is broken", p.breaks, "fail")
		for what, cheat := range p.cheats {
			try(name+"/cheats/"+what, p.breaks+"\n"+cheat, "inconclusive")
		}
		for what, change := range p.honest {
			try(name+"/honest/"+what, change, "pass")
		}
	}
}
